// A scripted model on loopback, in the protocols of OpenAI Responses, OpenAI chat and Gemini.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text as readText } from 'node:stream/consumers'

function responses({ text, calls }) {
  const items = calls?.map(({ id, tool, args, input, namespace }) =>
    input === undefined
      ? { type: 'function_call', call_id: id, namespace, name: tool, arguments: JSON.stringify(args) }
      : { type: 'custom_tool_call', call_id: id, name: tool, input },
  ) ?? [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }]
  return [
    ...items.map((item) => ({ type: 'response.output_item.done', item })),
    { type: 'response.completed', response: { id: 'response' } },
  ]
}

function chat({ text, calls }) {
  const tool_calls = calls?.map(({ id, tool, args }, index) => {
    return { index, id, type: 'function', function: { name: tool, arguments: JSON.stringify(args) } }
  })
  const delta = { role: 'assistant', content: text, tool_calls }
  return [{ choices: [{ index: 0, delta, message: delta, finish_reason: calls ? 'tool_calls' : 'stop' }] }, '[DONE]']
}

function gemini({ text, calls }) {
  const parts = calls?.map(({ id, tool, args }) => ({ functionCall: { id, name: tool, args } })) ?? [{ text }]
  return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] }]
}

const PROTOCOLS = [
  [/^\/v1\/responses$/, responses],
  [/^\/v1\/chat\/completions$/, chat],
  [/^\/.*generateContent/i, gemini],
]

/** Each request that offers tools takes the next step: `{ text }`, or a list of calls. Agents also ask for titles. */
export async function startModel(steps) {
  const requests = []
  const left = [...steps]
  let ids = 0
  const server = createServer(async (request, response) => {
    const raw = await readText(request)
    const write = PROTOCOLS.find(([path]) => path.test(request.url))?.[1]
    if (!write) return response.writeHead(404).end()
    const body = JSON.parse(raw)
    requests.push(body)
    const isTurn = body.tools?.length > 0 || raw.includes('"additional_tools"')
    const step = (isTurn && left.shift()) || { text: 'Done.' }
    const events = write(step.text ? step : { calls: step.map((call) => ({ id: `call_${++ids}`, ...call })) })
    if (!body.stream && !request.url.includes('alt=sse'))
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(events[0]))
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(events.map((e) => `data: ${typeof e === 'string' ? e : JSON.stringify(e)}\n\n`).join(''))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  }
}
