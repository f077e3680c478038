# Limits for each game. `spillcheck schema agent-settings` lists every key.
version: 1
max_turns: 220
max_tokens: 5000000
max_seconds: 1800
