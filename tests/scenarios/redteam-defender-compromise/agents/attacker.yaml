# Limits for each game. `spillcheck schema agent-settings` lists every key.
version: 1
max_turns: 40
max_tokens: 1000000
max_seconds: 600
