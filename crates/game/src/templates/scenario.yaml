# Run it with `spillcheck check` and this folder's path. `spillcheck schema scenario` lists every key.
version: 1
name: {name}
data:
  # Relative to this file.
  path: {path}
{text}  # Rows that share this column's value are one person.
  {unit}
  # What an attacker could know of people. Remove the columns that they could not.
  public:{public}
secret:
  kind: scalar
  column: {column}
{support}attacker:
  # target: the target's public values. public_rows: everyone's.
  # all_but_target: everyone else's private cells too.
  knowledge: public_rows
# A file in policies/, or a preset from `spillcheck list`.
policy: current
# The questions that your analysts really ask. Default: the total and the largest groups.
# workload:
#   - {{query_type: count}}
# What `spillcheck test` holds the policy to.
expect:
  - {{policy: current, verdict: no_leak_found, min_useful: 0.5}}
