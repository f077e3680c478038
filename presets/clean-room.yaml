# A model of a data clean room: at least 50 distinct people in each answer, as in Ads Data Hub.
# Source: the aggregation thresholds in the manuals of BigQuery, Snowflake, AWS Clean Rooms and
# Ads Data Hub
# Leaves out: review of queries by a person, and each product's further checks. The budget is ours.
version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 50
