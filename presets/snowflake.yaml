# A model of a Snowflake aggregation policy: groups of at least 5, and a remainder for smaller ones.
# Source: Snowflake's manual, on aggregation policies
# Leaves out: joins and expressions in a query. The minimum is the owner's to choose, and 5 is ours.
version: 1
query_types: [sum, count, mean, count_distinct]
group_by: true
budget: unlimited
min_group_size: 5
small_groups: merge
secondary_suppression: false
