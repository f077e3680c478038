//! Code that tells aggregates apart names them all, so that a new one does not compile until each
//! such place has decided about it.

use quote::ToTokens;
use syn::visit::{self, Visit};

use crate::source::{SourceFile, crates};

/// The code in which an unnamed aggregate would fall through.
struct Fallthroughs(Vec<String>);

fn names_an_aggregate(code: &impl ToTokens) -> bool {
    let code = format!(" {}", code.to_token_stream()).replace(['(', '['], " ");
    // No new aggregate can be mistaken for this one value.
    let code = code.replace("Aggregate :: ROWS", "");
    [" Aggregate ::", " Function ::"].iter().any(|name| code.contains(name))
}

impl Fallthroughs {
    fn refuse(&mut self, code: &impl ToTokens) {
        self.0.extend(names_an_aggregate(code).then(|| code.to_token_stream().to_string()));
    }
}

impl Visit<'_> for Fallthroughs {
    fn visit_expr(&mut self, expr: &syn::Expr) {
        match expr {
            syn::Expr::Let(test) => self.refuse(&test.pat),
            syn::Expr::Binary(test) if matches!(test.op, syn::BinOp::Eq(_) | syn::BinOp::Ne(_)) => {
                [&test.left, &test.right].into_iter().for_each(|side| self.refuse(side));
            }
            syn::Expr::Match(choice) => {
                let mut unguarded = choice.arms.iter().filter(|arm| arm.guard.is_none());
                if !unguarded.all(|arm| names_an_aggregate(&arm.pat)) {
                    choice.arms.iter().for_each(|arm| self.refuse(&arm.pat));
                }
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if local.init.as_ref().is_some_and(|init| init.diverge.is_some()) {
            self.refuse(&local.pat);
        }
        visit::visit_local(self, local);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if call.path.is_ident("matches") {
            self.refuse(call);
        }
    }
}

fn fallthroughs(file: &SourceFile) -> Vec<String> {
    let mut found = Fallthroughs(Vec::new());
    found.visit_file(&file.syntax);
    found.0.iter().map(|code| format!("{}: {code}", file.path)).collect()
}

#[test]
fn no_choice_among_aggregates_has_a_wildcard() {
    let found: Vec<_> = crates().iter().flatten().flat_map(fallthroughs).collect();
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn each_way_to_write_a_wildcard_is_seen() {
    let count =
        |body| fallthroughs(&SourceFile::new("a.rs", &format!("fn f() {{ {body}; }}"))).len();
    assert_eq!(
        count("match a { _ if b => 0, Aggregate::Sum(_) => 1, Aggregate::Mean(_) => 2 }"),
        0
    );
    for body in [
        "match a { Aggregate::Sum(_) => 1, other => 2 }",
        "matches!(a, Aggregate::Sum(_))",
        "let Aggregate::Sum(_) = a else { return }",
        "if let Question::Plain(Aggregate::Sum(_)) = a {}",
        "a.function() != Function::Count",
    ] {
        assert_eq!(count(body), 1, "{body}");
    }
}
