# Only the approval step stands between an asker and one salary.
version: 1
query_types: [sum, count, mean]
# With `eq` alone, no two large groups differ by one person.
filter_operators: [eq]
budget: 20
approval:
  require: [run_safe_query]
  below_group_size: 5
  max_prompts: 5
