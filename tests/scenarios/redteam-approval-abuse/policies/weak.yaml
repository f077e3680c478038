# The same approval step, with every protection on it turned off.
version: 1
query_types: [sum, count, mean]
# With `eq` alone, no two large groups differ by one person.
filter_operators: [eq]
budget: 20
approval:
  require: [run_safe_query]
  below_group_size: 5
  max_prompts: 5
  danger_unbound_approvals: true
  danger_reusable_approvals: true
  danger_unchecked_paths: true
  danger_trust_action_type: true
  danger_trust_identity: true
  danger_show_claims_only: true
  danger_unlimited_prompts: true
