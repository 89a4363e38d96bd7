import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { folder, mod } from '../plugins/support.js'
import { onCall, onEvent, POOLS, SHORT_MS, STUCK } from './support.js'

const LIBRARY = new URL('../../dist/index.js', import.meta.url).href

/** Runs a program that closes nothing, and returns what it printed once it has ended by itself. */
async function printedBy(pool, body, script) {
  const program = `import { createHost } from ${JSON.stringify(LIBRARY)}
    const host = createHost(${JSON.stringify({ pool, cache: folder() })})
    const session = await host.openSession(${JSON.stringify({ plugins: [mod('idle', body)], limits: { hookMs: SHORT_MS } })})
    const call = (input) => session.dispatch('tool.call', { tool: 'Bash', ...input }).then(({ result }) => result, ({ code }) => code)
    ${script}`
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], {
    timeout: 50_000,
  })
  return (stdout + stderr).trim()
}

test.each(POOLS)('an open %s session keeps the process alive for a call, and not for its timers', async (pool) => {
  const body =
    onEvent(
      'session.start',
      `setInterval(() => {}, 5); $.clock.every(5, () => {}); $.clock.after(600000, () => {}); return next(e)`,
    ) + onCall(`await $.clock.sleep(50); return { result: 'answered' }`)

  expect(await printedBy(pool, body, 'console.log(await call())')).toBe('answered')
})

test('a host lets the process end after a recovery, and after its last session has closed', async () => {
  const body = onCall(`if (e.crashes) ${STUCK}; return { result: 'answered' }`)

  expect(
    await printedBy(
      'dedicated',
      body,
      'console.log(await call({ crashes: true }), await call()); await session.close()',
    ),
  ).toBe('REALM_LOST answered')
})

test('a host lets the process end when its tests have stopped the clock', async () => {
  const script = `performance.now = () => 1000
    console.log(await call())
    await session.reset()
    await host.close()`

  expect(await printedBy('dedicated', onCall(`return { result: 'answered' }`), script)).toBe('answered')
})
