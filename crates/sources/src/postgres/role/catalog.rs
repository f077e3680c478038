//! What the system catalogs say of one table, of the views on it, and of one role's rights.

use std::collections::{HashMap, HashSet};

use postgres::Client;
use postgres::types::Type;

use crate::postgres::describe;

/// The roles whose rights `$1` has, or can take with SET ROLE.
const ROLES: &str = "WITH RECURSIVE roles AS (
        SELECT rolname::text AS name, oid, rolsuper OR rolbypassrls AS bypasses FROM pg_roles
        WHERE CASE WHEN $1 <> 'public' THEN pg_has_role($1::name, oid, 'MEMBER') END
        UNION ALL SELECT 'public', 0::oid, false),
    family(oid) AS (SELECT $2::oid UNION
        SELECT CASE WHEN inhparent = oid THEN inhrelid ELSE inhparent END
        FROM pg_inherits, family WHERE oid IN (inhparent, inhrelid)),
    reads AS (SELECT DISTINCT ev_class AS reader, refobjid AS source FROM pg_rewrite JOIN pg_depend
        ON objid = pg_rewrite.oid AND classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass),
    dependent(oid) AS (SELECT oid FROM family UNION SELECT reader FROM reads, dependent WHERE source = oid)";

const RELATIONS: &str = "SELECT c.oid::regclass::text, nspname::text, relname::text, relkind::text,
        c.oid = $2::oid, c.oid IN (TABLE dependent),
        CASE WHEN relkind IN ('v', 'm') AND c.oid IN (TABLE dependent) THEN pg_get_viewdef(c.oid) END,
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
            AND EXISTS (SELECT FROM roles WHERE has_schema_privilege(name::name, n.oid, 'USAGE')
                AND has_column_privilege(name::name, c.oid, attnum, 'SELECT'))),
        ARRAY(SELECT DISTINCT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
            FROM (SELECT relacl AS acl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = c.oid) AS lists, aclexplode(acl)
            WHERE privilege_type = 'SELECT' AND grantee IN (SELECT oid FROM roles) AND grantee <> relowner),
        pg_relation_is_updatable(c.oid, true) <> 0 AND EXISTS (SELECT FROM roles WHERE has_any_column_privilege(name::name, c.oid, 'INSERT, UPDATE')
            OR has_table_privilege(name::name, c.oid, 'DELETE')),
        EXISTS (SELECT FROM pg_options_to_table(reloptions) WHERE option_name = 'security_invoker' AND option_value::bool),
        CASE WHEN relrowsecurity AND NOT EXISTS (SELECT FROM roles WHERE bypasses OR roles.oid = relowner) THEN
            ARRAY(SELECT CASE WHEN polpermissive AND pg_get_expr(polqual, polrelid) = 'true' THEN '' ELSE polname::text END
                FROM pg_policy WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND polroles && ARRAY(SELECT oid FROM roles)) END,
        ARRAY(SELECT coalesce(pg_get_expr(adbin, adrelid), '') FROM pg_attribute
            LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum AND attgenerated <> ''
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
        EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND atttypid = 'timestamptz'::regtype)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname <> 'information_schema' AND nspname !~ '^pg_'
    ORDER BY 2, 3";

const FUNCTIONS: &str =
    "SELECT p.oid::regprocedure::text FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
    WHERE prosecdef AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
        AND EXISTS (SELECT FROM roles WHERE has_function_privilege(name::name, p.oid, 'EXECUTE'))
    ORDER BY 1";

const POWERS: &str = "SELECT name FROM roles JOIN pg_roles USING (oid)
    WHERE name IN ('pg_read_server_files', 'pg_execute_server_program') OR rolreplication
        OR rolcreaterole AND current_setting('server_version_num')::int < 160000
    ORDER BY 1";

pub(super) struct Catalog {
    pub relations: Vec<Relation>,
    /// Those that run with their owner's rights, and that the role may call.
    pub functions: Vec<String>,
    /// Its roles that can get at data in other ways than a query.
    pub powers: Vec<String>,
    pub aggregates: HashSet<String>,
    places: HashMap<[String; 2], usize>,
}

pub(super) struct Relation {
    /// With its schema, as SQL writes it.
    pub name: String,
    pub is_materialized: bool,
    pub is_the_table: bool,
    /// It is the table, a part or parent of it, or a view on one of those.
    pub depends: bool,
    /// Of a view that depends on the table.
    pub definition: Option<String>,
    pub columns: Vec<String>,
    pub readable: Vec<String>,
    /// Those of the role's roles that were granted some of it.
    pub grantees: Vec<String>,
    pub is_writable: bool,
    /// A view that has only the rights of whoever reads it.
    pub is_invoker: bool,
    /// If row security holds for the role: its policies, with no name for one that allows all rows.
    pub policies: Option<Vec<String>>,
    pub has_zoned_times: bool,
    /// For each column, the SQL that generates it, or nothing.
    generators: Vec<String>,
}

impl Catalog {
    /// Leaves the session with no search path, so that every name has its schema, and with one order
    /// of scanning, so that floating-point sums come out the same each time.
    pub fn read(client: &mut Client, role: &str, table: &str) -> Result<Self, String> {
        let failed = |error| describe(&error, false);
        let settle = "SELECT $1::regclass::oid::text, set_config('search_path', '', true), set_config('row_security', 'off', true),
            set_config('standard_conforming_strings', 'on', true), set_config('statement_timeout', '10min', true),
            set_config('max_parallel_workers_per_gather', '0', true), set_config('synchronize_seqscans', 'off', true)";
        let oid: String =
            client.query_typed(settle, &[(&table, Type::TEXT)]).map_err(failed)?[0].get(0);
        let mut query = |text: &str| {
            client
                .query_typed(&format!("{ROLES} {text}"), &[(&role, Type::TEXT), (&oid, Type::TEXT)])
                .map_err(failed)
        };
        let (mut relations, mut places) = (Vec::new(), HashMap::new());
        for row in query(RELATIONS)? {
            places.insert([row.get(1), row.get(2)], relations.len());
            relations.push(Relation {
                name: row.get(0),
                is_materialized: row.get::<_, &str>(3) == "m",
                is_the_table: row.get(4),
                depends: row.get(5),
                definition: row.get(6),
                columns: row.get(7),
                readable: row.get(8),
                grantees: row.get(9),
                is_writable: row.get(10),
                is_invoker: row.get(11),
                policies: row.get(12),
                generators: row.get(13),
                has_zoned_times: row.get(14),
            });
        }
        let mut names =
            |text| Ok::<Vec<String>, String>(query(text)?.iter().map(|row| row.get(0)).collect());
        let aggregates =
            names("SELECT proname::text FROM pg_proc WHERE prokind = 'a'")?.into_iter().collect();
        Ok(Self {
            relations,
            functions: names(FUNCTIONS)?,
            powers: names(POWERS)?,
            aggregates,
            places,
        })
    }

    pub fn find(&self, schema: &str, name: &str) -> Option<&Relation> {
        self.places.get(&[schema, name].map(String::from)).map(|&at| &self.relations[at])
    }
}

impl Relation {
    /// Whether `column` is generated from `source`.
    pub fn computes(&self, column: &str, source: &str) -> bool {
        self.columns
            .iter()
            .zip(&self.generators)
            .any(|(name, sql)| name == column && sql.contains(source))
    }

    /// What takes it away from the role.
    pub fn revocation(&self) -> String {
        match self.grantees.as_slice() {
            [] => format!("take away the ownership or the role that gives access to {}", self.name),
            grantees => format!("REVOKE SELECT ON {} FROM {}", self.name, grantees.join(", ")),
        }
    }
}
