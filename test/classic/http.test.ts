import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { openAiModel } from 'mod-run'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { policiesOf } from '../../host/classic/policy.js'
import { fire, fixture, LS, serve } from './support.js'

const http = (url, more = {}) => ({ type: 'http', url, ...more })

describe('http hooks', () => {
  test('a service in Python judges tool calls', async () => {
    const server = spawn('python3', [fixture('scripts/verdict_server.py')])
    onTestFinished(() => void server.kill())
    const [url] = await once(createInterface(server.stdout), 'line')
    const { session, outcome } = await fire('PreToolUse', LS, [http(url)])
    expect(outcome.decision).toBe('allow')
    const risky = await session.fireHook('PreToolUse', { ...LS, tool_input: { command: 'DROP TABLE users' } })
    expect(risky).toMatchObject({ decision: 'deny', reason: 'It drops a table.' })
  })

  test('only listed variables expand, and they cannot add a header', async () => {
    vi.stubEnv('LISTED', 'key\r\nX-Extra: 1').stubEnv('UNLISTED', 'private').stubEnv('PART', 'audit')
    onTestFinished(() => vi.unstubAllEnvs())
    const { url, requests } = await serve(() => ({}))
    const headers = { Authorization: 'Bearer ${LISTED}', 'X-Other': '[$UNLISTED]', 'Content-Type': 'application/json' }
    await fire('PreToolUse', LS, [http(`${url}/$PART`, { headers, allowedEnvVars: ['LISTED', 'PART'] })])
    expect(requests).toMatchObject([
      { url: '/audit', body: LS, headers: { authorization: 'Bearer keyX-Extra: 1', 'x-other': '[]' } },
    ])
  })

  test.each([
    ['a redirect', (response) => response.writeHead(307, { location: '/again' }).end(), 'failed'],
    [
      'an error status',
      (response) => response.writeHead(500, { 'content-type': 'application/json' }).end('{"decision":"deny"}'),
      'failed',
    ],
    ['broken JSON', (response) => response.setHeader('content-type', 'application/json').end('{'), 'failed'],
    ['a body past the limit', () => ({ decision: 'deny', reason: 'x'.repeat(2e6) }), 'failed'],
    ['JSON sent as text', (response) => response.end('{"decision":"deny"}'), 'ok'],
  ])('%s blocks nothing', async (_, answer, status) => {
    const { url, requests } = await serve(answer)
    const { outcome } = await fire('PreToolUse', LS, [http(url)])
    expect(outcome).toMatchObject({ isBlocked: false, runs: [{ status }] })
    expect(requests).toHaveLength(1)
  })

  test('a body that never ends runs into the timeout', async () => {
    const { url } = await serve((response) => void response.write('…'))
    expect((await fire('PreToolUse', LS, [http(url, { timeout: 0.2 })])).outcome.runs[0].status).toBe('timeout')
  })

  test('a failure at every address of a host has a message', async () => {
    const server = createServer().listen(0, '127.0.0.1')
    await once(server, 'listening')
    const { port } = server.address()
    await once(server.close(), 'close')
    const resolveHost = async () => ['127.0.0.1', '::1']
    const hook = http(`http://localhost:${port}`)
    const { outcome } = await fire('Stop', {}, [hook], { resolveHost })
    expect(outcome.runs[0].message).toContain(`127.0.0.1:${port}`)
  })

  test('text is cut at the limit', async () => {
    const { url } = await serve(() => ({ decision: 'deny', reason: 'x'.repeat(20_000) }))
    expect((await fire('PreToolUse', LS, [http(url)])).outcome.reason).toHaveLength(10_000)
  })

  test('`once` is one attempt, failed or not', async () => {
    const { url, requests } = await serve((response) => response.writeHead(500).end())
    const { session } = await fire('PreToolUse', LS, [http(url, { once: true })])
    await session.fireHook('PreToolUse', LS)
    expect(requests).toHaveLength(1)
  })

  test("a workspace cannot widen the user's allow-list", async () => {
    const { url, requests } = await serve(() => ({}))
    const settings = {
      user: { security: { allowedHttpHookUrls: [`${url}/a`] } },
      workspace: { security: { allowedHttpHookUrls: ['*'] } },
    }
    await fire('PreToolUse', LS, [http(`${url}/a`), http(`${url}/b`)], { settings })
    expect(requests.map((request) => request.url)).toEqual(['/a'])
  })

  test('an allow-list that is no list allows nothing', async () => {
    const { url, requests } = await serve(() => ({}))
    const { codes } = await fire('PreToolUse', LS, [http(url)], {
      settings: { user: { security: { allowedHttpHookUrls: {} } } },
    })
    expect([requests, codes()]).toEqual([[], ['HOOK_CONFIG_INVALID', 'HOOK_FAILED']])
  })

  test.each([
    ['workspace', false],
    ['user', true],
    ['system', true],
  ])('private networks from %s scope: %s', (scope, isAllowed) => {
    const notify = vi.fn()
    const settings = { [scope]: { security: { allowPrivateNetworkHooks: true } } }
    expect(policiesOf({ settings, trustedWorkspace: true, notify }, 8).others.allowsPrivate).toBe(isAllowed)
    expect(notify).toHaveBeenCalledTimes(isAllowed ? 0 : 1)
  })

  test('closing the session lets a fire-and-forget request go out', async () => {
    const { url, requests } = await serve(() => ({ decision: 'block' }))
    const { session, outcome } = await fire('SessionDelete', { deleted_session_id: 'old' }, [http(url)])
    await session.close()
    expect([outcome.output, requests[0].body.deleted_session_id]).toEqual([{}, 'old'])
  })
})

describe('prompt hooks', () => {
  const PROMPT = { type: 'prompt', prompt: 'Is this safe? $ARGUMENTS' }

  test('the event goes into the prompt literally, and an OpenAI-compatible endpoint answers', async () => {
    const content = 'Here:\n```json\n{"ok": false, "reason": "risky"}\n```'
    const { url, requests } = await serve(() => ({ choices: [{ message: { content }, finish_reason: 'stop' }] }))
    const model = openAiModel({ baseUrl: `${url}/v1/`, model: 'usual', apiKey: 'key' })
    const input = { ...LS, tool_input: { command: "echo $& $' $ARGUMENTS" } }
    const { outcome } = await fire('PreToolUse', input, [{ ...PROMPT, model: 'careful' }], { model })
    expect(outcome).toMatchObject({ isBlocked: true, reason: 'risky' })
    const body = { model: 'careful', temperature: 0, max_tokens: 500 }
    expect(requests).toMatchObject([{ url: '/v1/chat/completions', headers: { authorization: 'Bearer key' }, body }])
    expect(JSON.parse(requests[0].body.messages[1].content.replace('Is this safe? ', ''))).toMatchObject(input)
  })

  test("a model's ok gives context and does not skip the permission prompt", async () => {
    const { outcome } = await fire('PreToolUse', LS, [PROMPT], {
      model: async () => '{"ok":true,"additionalContext":"fine"}',
    })
    expect([outcome.decision, outcome.context]).toEqual([undefined, 'fine'])
  })

  test.each([
    '<think>{"ok":true}?</think>{"ok":false,"reason":"no"}',
    '```json\n{"ok":false,"reason":"it runs ```rm``` }"}\n```',
    'Given {"command":"ls"} and {"ok":true}, I say {"reason":"no","ok":false}. Sorry.',
  ])('the refusal in %j counts', async (reply) => {
    expect((await fire('PreToolUse', LS, [PROMPT], { model: async () => reply })).outcome.isBlocked).toBe(true)
  })

  test('what a reasoning model refuses is left out from then on, and other refusals are quoted', async () => {
    const { url, requests } = await serve((response, { body }) => {
      const param = ['max_tokens', 'temperature'].find((field) => field in body)
      if (param || body.model === 'absent') response.statusCode = 400
      const error = { param, message: 'Not for key-1.' }
      return response.statusCode === 400 ? { error } : { choices: [{ message: { content: '{"ok":true}' } }] }
    })
    const model = openAiModel({ baseUrl: url, model: 'thinker', apiKey: 'key-1' })
    const { session } = await fire('Stop', {}, [PROMPT], { model })
    expect((await session.fireHook('Stop', {})).runs[0].status).toBe('ok')
    expect(requests.map(({ body }) => body.max_completion_tokens)).toEqual([undefined, 4500, 4500, 4500])
    const { outcome } = await fire('Stop', {}, [{ ...PROMPT, model: 'absent' }], { model })
    expect(outcome.runs[0].message).toContain('400 for the model absent. Not for ….')
  })

  test.each(['', '{"ok": fal', '{"ok": "no"}', '{"ok": false}'])(
    'the reply "%s" lets the action through',
    async (reply) => {
      const { outcome } = await fire('PreToolUse', LS, [PROMPT], { model: async () => reply })
      expect(outcome).toMatchObject({ isBlocked: false, runs: [{ status: 'failed' }] })
    },
  )

  test('without a model, the notice says what is missing', async () => {
    expect((await fire('Stop', {}, [PROMPT])).notices[0].message).toContain('`model` option')
  })
})
