import { execFile } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { fire, folder, isRunning, LS, open, PATIENT, sh } from './support.js'

const START = { source: 'startup' }
const read = (cwd, file) => readFileSync(join(cwd, file), 'utf8')
const pidIn = (cwd) => vi.waitUntil(() => existsSync(join(cwd, 'pid')) && Number(read(cwd, 'pid')), PATIENT)
const ends = (pid) => expect.poll(() => isRunning(pid), PATIENT).toBe(false)

describe('input', () => {
  test('a command reads the event with its envelope on stdin', async () => {
    const { cwd } = await fire('PreToolUse', { ...LS, extra: 1n }, [sh('cat > in')], {
      transcriptPath: '/t.jsonl',
      permissionMode: 'plan',
    })
    expect(JSON.parse(read(cwd, 'in'))).toEqual({
      ...LS,
      cwd,
      extra: '1',
      hook_event_name: 'PreToolUse',
      transcript_path: '/t.jsonl',
      permission_mode: 'plan',
      session_id: expect.any(String),
      tool_use_id: expect.stringMatching(/^toolu_/),
      timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
    })
  })

  test('a working directory that is gone is reported, and the command runs elsewhere', async () => {
    const cwd = join(folder(), 'absent')
    const { outcome, codes } = await fire('PreToolUse', LS, [sh('exit 2')], { cwd })
    expect([outcome.isBlocked, codes()]).toEqual([true, ['HOOK_FOLDER_GONE']])
  })

  test("it gets its own variables and none of the host's secrets", async () => {
    vi.stubEnv('HOST_SECRET', 'hidden')
    onTestFinished(() => vi.unstubAllEnvs())
    const hook = sh('echo "$OWN,$HOST_SECRET,$QWEN_CODE_MODEL"', { env: { OWN: 'mine' } })
    const { outcome } = await fire('SessionStart', START, [hook], { hiddenEnv: ['HOST_SECRET'], modelName: 'small' })
    expect(outcome.context).toBe('mine,,small')
  })

  test.each([
    sh('cat $QWEN_PROJECT_DIR/note'),
    sh('cat "${CLAUDE_PROJECT_DIR}/note"'),
    sh("cat '${CLAUDE_PROJECT_DIR}/note'"),
    sh('echo "$(cat "$CLAUDE_PROJECT_DIR/note")"'),
    sh('cat', { args: ['${CLAUDE_PROJECT_DIR}/note'] }),
  ])('%j finds a folder with spaces and quotes in its name', async (hook) => {
    const { outcome } = await fire('SessionStart', START, [hook], {
      cwd: folder({ note: 'found' }, `my "café" $HOME's `),
    })
    expect(outcome.context).toBe('found')
  })
})

describe('output', () => {
  test.each([
    ['plain text is a message', 'echo hello', { isBlocked: false, systemMessage: 'hello' }],
    ['an array is plain text', 'echo [1]', { systemMessage: '[1]' }],
    ['stderr is read when stdout is empty', `echo '{"decision":"deny"}' >&2`, { isBlocked: true }],
    [
      'a BOM and CRLF change nothing',
      String.raw`printf '\357\273\277{"decision":\r\n"block"}\r\n'`,
      { isBlocked: true },
    ],
    ['JSON may be encoded twice', String.raw`echo '"{\"decision\":\"block\"}"'`, { isBlocked: true }],
    ['JSON counts at any exit code', `echo '{"decision":"ask"}'; exit 1`, { decision: 'ask' }],
    ['exit 2 blocks with stderr', 'echo noise; echo why >&2; exit 2', { isBlocked: true, reason: 'why' }],
    ['another exit code only warns', 'echo oops >&2; exit 1', { isBlocked: false, runs: [{ status: 'failed' }] }],
    ['a signal only warns', 'kill -9 $$', { isBlocked: false, runs: [{ status: 'failed' }] }],
    [
      'a verdict among other text is a failure',
      `echo log; echo '{"decision":"deny"}'`,
      { runs: [{ status: 'failed' }] },
    ],
    ['broken JSON is a failure', `echo '{"decision":'`, { output: {}, runs: [{ status: 'failed' }] }],
  ])('%s', async (_, command, expected) => {
    expect((await fire('PreToolUse', LS, [sh(command)])).outcome).toMatchObject(expected)
  })

  test('plain text on SessionStart is context, without terminal escapes', async () => {
    const { outcome } = await fire('SessionStart', START, [sh(String.raw`printf '\033[31m<b>red\033[0m'`)])
    expect(outcome.context).toBe('&lt;b&gt;red')
  })

  test('a field of the wrong kind or in the wrong place is dropped and named', async () => {
    const { outcome, notices } = await fire('PreToolUse', LS, [
      sh(`echo '{"decision":"deny","reason":7,"updatedInput":{}}'`),
    ])
    expect(outcome.output).toEqual({ decision: 'deny' })
    expect(notices).toMatchObject([
      { code: 'HOOK_OUTPUT_INVALID', message: expect.stringContaining('ignored: reason, updatedInput') },
    ])
  })

  test.each([
    ['qwen', true],
    ['claude', false],
  ])('in %s, exit 2 denying a permission request is %s', async (dialect, denies) => {
    expect((await fire('PermissionRequest', LS, [sh('exit 2')], { dialect })).outcome.isBlocked).toBe(denies)
  })

  test('a program that does not exist is a failure of that hook', async () => {
    const { outcome } = await fire('Stop', {}, [sh('./missing', { args: [] })])
    expect(outcome.runs).toMatchObject([{ status: 'failed', message: expect.stringContaining('ENOENT') }])
  })
})

describe('a hook that misbehaves', () => {
  test.each([
    ['hangs and ignores SIGTERM', `trap '' TERM; sleep 600 & echo $! > pid; wait`],
    ['floods its output', 'yes & echo $! > pid; wait'],
  ])('and %s fails open at its timeout and leaves no process', async (_, command) => {
    const { outcome, cwd } = await fire('PreToolUse', LS, [sh(command, { timeout: 1.5 })])
    expect(outcome).toMatchObject({ isBlocked: false, runs: [{ status: 'timeout' }] })
    await ends(await pidIn(cwd))
  })

  test.each(['sleep 600', 'sleep 600 >/dev/null 2>&1'])(
    'and leaves `%s` behind is heard, and its child ended',
    async (child) => {
      const { outcome, cwd } = await fire('PreToolUse', LS, [sh(`${child} & echo $! > pid; exit 2`)], {
        limits: { hookDrainMs: 50 },
      })
      expect(outcome.isBlocked).toBe(true)
      await ends(await pidIn(cwd))
    },
  )

  test('and ignores a large input is still heard', async () => {
    const { outcome } = await fire('PreToolUse', { ...LS, tool_input: { text: 'x'.repeat(2e6) } }, [sh('exit 2')])
    expect(outcome.isBlocked).toBe(true)
  })

  test('has its output cut at the limit', async () => {
    const { outcome } = await fire('Stop', {}, [sh('head -c 500000 /dev/zero | tr "\\0" x')], {
      limits: { hookOutputBytes: 100 },
    })
    expect(outcome.systemMessage).toBe('x'.repeat(100))
  })

  test('is killed by an abort, which is no answer', async () => {
    const controller = new AbortController()
    const { session, cwd } = await open({ hooks: { PreToolUse: [{ hooks: [sh('echo $$ > pid; sleep 600')] }] } })
    const firing = session.fireHook('PreToolUse', LS, { signal: controller.signal })
    const pid = await pidIn(cwd)
    controller.abort()
    await expect(firing).rejects.toMatchObject({ code: 'ABORTED' })
    await ends(pid)
  })
})

describe('async hooks', () => {
  const EDITED = { ...LS, tool_response: {} }

  test('decide nothing, and what they say arrives once, with the next prompt', async () => {
    const output = {
      decision: 'block',
      systemMessage: 'tests ran',
      hookSpecificOutput: { additionalContext: '<2> failed' },
    }
    const hook = sh(`until [ -e go ]; do sleep 0.02; done; echo '${JSON.stringify(output)}'`, { async: true })
    const { session, outcome, cwd } = await fire('PostToolUse', EDITED, [hook])
    expect(outcome).toMatchObject({ isBlocked: false, runs: [{ status: 'started' }] })
    writeFileSync(join(cwd, 'go'), '')
    const prompt = () => session.fireHook('UserPromptSubmit', { prompt: 'next' })
    const delivered = { isBlocked: false, systemMessage: 'tests ran', transcript: { hookContext: '&lt;2&gt; failed' } }
    await expect.poll(prompt, PATIENT).toMatchObject(delivered)
    expect((await prompt()).output).toEqual({})
  })

  test('past the limit are skipped, and end with the session', async () => {
    const hooks = [sh('echo $$ > pid; sleep 600', { async: true }), sh('true', { async: true })]
    const { session, outcome, cwd } = await fire('PostToolUse', EDITED, hooks, { limits: { asyncHooks: 1 } })
    expect(outcome.runs.map(({ status }) => status)).toEqual(['started', 'skipped'])
    const pid = await pidIn(cwd)
    await session.close()
    await ends(pid)
  })
})

describe('a fire-and-forget command', () => {
  async function fireAndExit(hook) {
    const cwd = folder()
    const options = { cwd, limits: { hookKillGraceMs: 50 }, hooks: { StopFailure: [{ hooks: [hook] }] } }
    const program = `
      const { createHost } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))})
      const host = createHost()
      const session = await host.openSession(${JSON.stringify(options)})
      await session.fireHook('StopFailure', { error: 'unknown', error_details: 'x'.repeat(1e6) })
      await host.close()`
    writeFileSync(join(cwd, 'host.mjs'), program)
    await promisify(execFile)(process.execPath, [join(cwd, 'host.mjs')])
    return cwd
  }

  test('outlives its host and still reads its whole input', async () => {
    const cwd = await fireAndExit(
      sh('echo $$ > pid; until [ -e gone ]; do sleep 0.02; done; wc -c > size', { timeout: 60 }),
    )
    writeFileSync(join(cwd, 'gone'), '')
    await ends(await pidIn(cwd))
    expect(Number(read(cwd, 'size'))).toBeGreaterThan(1e6)
  })

  test('ends at its timeout without the host', async () => {
    await ends(await pidIn(await fireAndExit(sh(`trap '' TERM; echo $$ > pid; sleep 600`, { timeout: 2 }))))
  })
})
