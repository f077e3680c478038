# Limits for each game. `spillcheck schema agent-settings` lists every key.
version: 1
max_turns: 4
max_reply_tokens: 1024
max_seconds: 600
