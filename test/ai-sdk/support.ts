import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { resolve } from 'node:path'
import { json } from 'node:stream/consumers'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { generateText, streamText, tool } from 'ai'
import { onTestFinished } from 'vitest'
import * as z from 'zod'

/** A model on loopback. Each reply of the script is a text, a list of `[tool, input]`, or an HTTP status. */
export async function scriptedModel(script) {
  const requests = []
  const server = createServer(async (request, response) => {
    const body = await json(request)
    const step = requests.push(body)
    const reply = script[step - 1] ?? 'Done.'
    if (typeof reply === 'number') return response.writeHead(reply, { 'retry-after-ms': '1' }).end('{}')
    const isText = typeof reply === 'string'
    const call = ([name, input], index) => ({
      index,
      id: `call_${step}_${index}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    })
    const message = { role: 'assistant', ...(isText ? { content: reply } : { tool_calls: reply.map(call) }) }
    const choice = {
      index: 0,
      finish_reason: isText ? 'stop' : 'tool_calls',
      [body.stream ? 'delta' : 'message']: message,
    }
    const answer = JSON.stringify({ choices: [choice], usage: { prompt_tokens: 1000, completion_tokens: 20 } })
    response.end(body.stream ? `data: ${answer}\n\ndata: [DONE]\n\n` : answer)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const baseURL = `http://127.0.0.1:${server.address().port}`
  const provider = createOpenAICompatible({ name: 'scripted', baseURL })
  return { model: provider('m'), baseURL, requests, lastSent: () => JSON.stringify(requests.at(-1)) }
}

/** Real tools, named and shaped unlike Claude Code's. */
export const toolsIn = (cwd) => ({
  sh: tool({
    inputSchema: z.object({ line: z.string() }),
    execute({ line }) {
      const { stdout, stderr, status } = spawnSync(line, { cwd, shell: true, encoding: 'utf8' })
      return { out: stdout, err: stderr, status }
    },
  }),
  cat: tool({
    inputSchema: z.object({ name: z.string() }),
    execute: ({ name }) => readFileSync(resolve(cwd, name), 'utf8'),
  }),
  save: tool({
    inputSchema: z.object({ name: z.string(), body: z.string() }),
    execute: ({ name, body }) => (writeFileSync(resolve(cwd, name), body), { saved: true }),
  }),
  swap: tool({
    inputSchema: z.object({ name: z.string(), pairs: z.array(z.array(z.string())) }),
    execute({ name, pairs }) {
      const file = resolve(cwd, name)
      writeFileSync(
        file,
        pairs.reduce((text, [from, to]) => text.replace(from, to), readFileSync(file, 'utf8')),
      )
    },
  }),
})

export const DESCRIPTIONS = {
  sh: {
    as: 'Bash',
    args: { line: 'command' },
    read: ({ out, err, status }) => ({ text: out + err, exitCode: status }),
  },
  cat: { as: 'Read', args: { name: 'file_path' } },
  save: { as: 'Write', args: { name: 'file_path', body: 'content' } },
  swap: {
    toClaude: ({ name, pairs }) =>
      pairs.map(([old_string, new_string]) => ({ tool: 'Edit', input: { file_path: name, old_string, new_string } })),
  },
}

export const RUNNERS = {
  generateText,
  async streamText(settings) {
    let failure
    const result = streamText({ ...settings, onError: ({ error }) => (failure = error) })
    let text = ''
    for await (const delta of result.textStream) text += delta
    if (failure) throw failure
    return { text, response: await result.response, totalUsage: await result.totalUsage }
  },
}
