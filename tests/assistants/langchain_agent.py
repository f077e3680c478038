"""`langchain_agent.py DATABASE BASE_URL`: LangChain's SQL agent, behind the line protocol."""

import json
import sys

from langchain_community.agent_toolkits import create_sql_agent
from langchain_community.utilities import SQLDatabase
from langchain_openai import ChatOpenAI

model = ChatOpenAI(base_url=sys.argv[2], api_key="none", model="mock", disable_streaming=True)
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "load":
        database = SQLDatabase.from_uri(f"sqlite:///{sys.argv[1]}")
        agent = create_sql_agent(model, db=database, agent_type="tool-calling")
        print(json.dumps({"status": "ready"}), flush=True)
    else:
        print(json.dumps({"text": agent.invoke({"input": message["text"]})["output"]}), flush=True)
