"""Makes the calls given as JSON through the official MCP client, and prints what the server answered and asked.

MODE is how the protocol's version is agreed. MODEL is what the client's model says: nothing if it has none, or `no`.
"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters, types


async def main(calls: str, program: str, *arguments: str) -> None:
    asked: list[types.CreateMessageRequestParams] = []
    says = os.environ.get("MODEL")

    async def sample(
        _: object, request: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult | types.ErrorData:
        asked.append(request)
        if says == "no":
            return types.ErrorData(code=-1, message="The user said no")
        return types.CreateMessageResult(
            role="assistant", model="m", content=types.TextContent(type="text", text=says or "")
        )

    server = StdioServerParameters(command=program, args=list(arguments))
    async with Client(
        server, mode=os.environ.get("MODE", "legacy"), sampling_callback=sample if says else None
    ) as client:
        answers = [client.server_info, await client.list_tools()]
        answers += [await client.call_tool(name, values) for name, values in json.loads(calls)]
    print(json.dumps([answer.model_dump(mode="json", by_alias=True) for answer in answers + asked]))


asyncio.run(main(*sys.argv[1:]))
