"""Makes the calls given as JSON through the official MCP client, and prints what the server answered."""

import asyncio
import json
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(calls: str, program: str, *arguments: str) -> None:
    server = StdioServerParameters(command=program, args=list(arguments))
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        answers = [await session.initialize(), await session.list_tools()]
        answers += [await session.call_tool(name, values) for name, values in json.loads(calls)]
    print(json.dumps([answer.model_dump(mode="json", by_alias=True) for answer in answers]))


asyncio.run(main(*sys.argv[1:]))
