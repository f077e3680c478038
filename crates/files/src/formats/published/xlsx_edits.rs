//! Changes cells of a workbook in place, so that its styles and all else are kept.
//!
//! Nothing of a replaced cell may stay behind. So formulas give way to their results, and shared
//! strings that no cell uses are emptied.

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read, Write};

use crate::formats::xml::attribute;
use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};
use spillcheck_published::{Edit, Page};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::error::Fault;
use crate::formats::workbook::unreadable;

/// How the names of parts begin that can keep their own copy of cells.
const COPIES: [(&str, &str); 7] = [
    ("xl/comments", "a comment"),
    ("xl/threadedComments", "a comment"),
    ("xl/charts/", "a chart"),
    ("xl/diagrams/", "a diagram"),
    ("xl/pivotCache/", "a pivot table"),
    ("xl/externalLinks/", "a link to another workbook"),
    ("xl/embeddings/", "an embedded file"),
];
/// Parts that would be out of date: the order of formulas, and a picture of the first sheet.
const DROPPED: [&str; 2] = ["calcChain", "thumbnail"];

fn names(archive: &ZipArchive<Cursor<&[u8]>>) -> Result<Vec<String>, Fault> {
    archive.file_names().map(|name| name.map(String::from).map_err(unreadable)).collect()
}

/// The first thing in the workbook that keeps its own copy of cells.
pub(super) fn copies(bytes: &[u8]) -> Result<Option<&'static str>, Fault> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let names = names(&archive)?;
    let mut copy =
        COPIES.iter().find(|it| names.iter().any(|name| name.starts_with(it.0))).map(|it| it.1);
    for name in names.iter().filter(|it| it.starts_with("xl/drawings/") && it.ends_with(".xml")) {
        rewritten(&part(&mut archive, name)?, |element, _| {
            copy = copy.or((local(element) == "t").then_some("a text box"));
            None
        })?;
    }
    Ok(copy)
}

fn part(archive: &mut ZipArchive<Cursor<&[u8]>>, name: &str) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    archive.by_name(name).map_err(unreadable)?.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Whether some number format shows small values as a mark, while the file holds them.
pub(super) fn masks_by_format(bytes: &[u8]) -> bool {
    let styles = || {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
        String::from_utf8(part(&mut archive, "xl/styles.xml").ok()?).ok()
    };
    styles().is_some_and(|it| {
        it.split("formatCode=\"")
            .skip(1)
            .any(|code| code.starts_with("[&lt;") || code.starts_with(";;;"))
    })
}

pub(super) fn apply(bytes: &[u8], pages: &[Page], edits: &[Edit]) -> Result<Vec<u8>, Fault> {
    if let Some(copy) = copies(bytes)? {
        return Err(format!(
            "it has {copy}, which would keep the figures that are to be hidden. Remove it first"
        )
        .into());
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut parts = Vec::new();
    for name in
        names(&archive)?.into_iter().filter(|name| !is_dropped(name) && !name.ends_with('/'))
    {
        let bytes = part(&mut archive, &name)?;
        parts.push((name, bytes));
    }
    let (sheets, mut used) = (sheet_parts(&parts)?, HashSet::new());
    for (name, part) in &mut parts {
        if let Some((sheet, _)) =
            sheets.iter().find(|(_, target)| name.ends_with(target.trim_start_matches('/')))
        {
            let own = edits.iter().filter(|it| pages[it.page].sheet.as_ref() == Some(sheet));
            let own = own.map(|it| (pages[it.page].address(it.place), &*it.text)).collect();
            *part = edit_sheet(part, own, &mut used)?;
        } else if name.ends_with(".rels") || name == "[Content_Types].xml" {
            let is_gone = |it: &BytesStart| {
                ["Target", "PartName"]
                    .iter()
                    .filter_map(|key| attribute(it, key))
                    .any(|it| is_dropped(&it))
            };
            *part = rewritten(part, |element, _| is_gone(element).then(String::new))?;
        }
    }
    let mut out = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, mut part) in parts {
        if name.to_lowercase().ends_with("sharedstrings.xml") {
            let mut numbers = 0usize..;
            part = rewritten(&part, |it, _| {
                let is_unused =
                    local(it) == "si" && numbers.next().is_some_and(|it| !used.contains(&it));
                is_unused.then(|| format!("<{0}si><{0}t/></{0}si>", prefix(it)))
            })?;
        }
        out.start_file(name, SimpleFileOptions::default()).map_err(unreadable)?;
        out.write_all(&part).map_err(unreadable)?;
    }
    Ok(out.finish().map_err(unreadable)?.into_inner())
}

fn is_dropped(name: &str) -> bool {
    DROPPED.iter().any(|it| name.contains(it))
}

/// Each sheet's name, and the end of its part's name.
fn sheet_parts(parts: &[(String, Vec<u8>)]) -> Result<Vec<(String, String)>, Fault> {
    let pairs = |name: &str, keys: [&str; 2]| {
        let (part, mut found) =
            (parts.iter().find(|it| it.0 == name).ok_or_else(|| unreadable(()))?, HashMap::new());
        rewritten(&part.1, |it, _| {
            found.extend(attribute(it, keys[0]).zip(attribute(it, keys[1])));
            None
        })?;
        Ok::<_, Fault>(found)
    };
    let targets = pairs("xl/_rels/workbook.xml.rels", ["Id", "Target"])?;
    let sheets = pairs("xl/workbook.xml", ["id", "name"])?.into_iter();
    Ok(sheets.filter_map(|(id, name)| Some((name, targets.get(&id)?.clone()))).collect())
}

/// Adds the shared strings that the sheet still needs to `used`.
fn edit_sheet(
    xml: &[u8],
    mut edits: HashMap<String, &str>,
    used: &mut HashSet<usize>,
) -> Result<Vec<u8>, Fault> {
    let mut is_shared = false;
    let edited = rewritten(xml, |element, after| match local(element) {
        "c" => {
            is_shared = attribute(element, "t").as_deref() == Some("s");
            let (address, text) = edits.remove_entry(&attribute(element, "r")?)?;
            let style = attribute(element, "s")
                .map(|it| format!(r#" s="{}""#, escape(it)))
                .unwrap_or_default();
            let (p, text) = (prefix(element), escape(text));
            Some(format!(
                r#"<{p}c r="{address}"{style} t="inlineStr"><{p}is><{p}t>{text}</{p}t></{p}is></{p}c>"#
            ))
        }
        "v" if is_shared => {
            used.extend(after.split('<').next()?.trim().parse::<usize>());
            None
        }
        "f" if !element.name().into_inner().starts_with("xm:") => Some(String::new()),
        _ => None,
    })?;
    match edits.is_empty() {
        true => Ok(edited),
        false => {
            Err("its cells have no addresses. Open it in a spreadsheet program and save it again"
                .into())
        }
    }
}

/// `xml` with each element replaced for which `replace` gives a text. It also sees what follows
/// the element's opening tag.
fn rewritten(
    xml: &[u8],
    mut replace: impl FnMut(&BytesStart, &str) -> Option<String>,
) -> Result<Vec<u8>, Fault> {
    let xml = str::from_utf8(xml).map_err(unreadable)?.trim_start_matches('\u{feff}');
    let (mut reader, mut out, mut kept) = (Reader::from_str(xml), String::new(), 0);
    loop {
        let start = reader.buffer_position() as usize;
        let (element, has_end) = match reader.read_event().map_err(unreadable)? {
            Event::Start(element) => (element, true),
            Event::Empty(element) => (element, false),
            Event::Eof => return Ok((out + &xml[kept..]).into_bytes()),
            _ => continue,
        };
        if let Some(text) = replace(&element, &xml[reader.buffer_position() as usize..]) {
            has_end.then(|| reader.read_to_end(element.name())).transpose().map_err(unreadable)?;
            out.extend([&xml[kept..start], &text]);
            kept = reader.buffer_position() as usize;
        }
    }
}

fn local<'a>(element: &'a BytesStart) -> &'a str {
    element.local_name().into_inner()
}

/// That of its namespace, with the colon.
fn prefix<'a>(element: &'a BytesStart) -> &'a str {
    element.name().into_inner().trim_end_matches(|c| c != ':')
}
