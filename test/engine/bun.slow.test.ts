import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import which from 'which'
import { folder, mod } from '../support/folders.js'
import { onCall, POOLS, SHORT_MS, STUCK } from './support.js'

const bun = process.env.BUN ?? which.sync('bun', { nothrow: true })
const LIBRARY = new URL('../../dist/index.js', import.meta.url).href

const GUARD = onCall(`
  if (/rm -rf/.test(e.command)) return { deny: 'not that' }
  if (e.command === 'spin') for (;;);
  if (e.command === 'stick') ${STUCK}
  if (e.command === 'recurse') { const down = () => down() + 1; down() }
  return next(e)`)

/** It ends by itself, and leaves a second host open. */
const program = (pool) => `import { createHost } from ${JSON.stringify(LIBRARY)}
  const options = ${JSON.stringify({ plugins: [{ dir: mod('guard', GUARD), failClosed: true }], limits: { hookMs: SHORT_MS, sharedSliceMs: 60_000 } })}
  const hostOptions = ${JSON.stringify({ pool, cache: folder() })}
  const host = createHost(hostOptions)
  const session = await host.openSession({ ...options, on: { failure: ({ kind, outcome }) => outcome && console.log('failure:', kind) } })
  for (const command of ['ls', 'rm -rf /', 'spin', 'stick', 'recurse', 'pwd']) {
    const { status, text } = await session.callTool({ tool: 'Bash', input: { command } }, { execute: () => ({ result: 'ran ' + command }) })
    console.log(status + ':', text)
  }
  await host.close()
  await createHost(hostOptions).openSession(options)`

test.for(POOLS)('a host program with the %s pool runs under Bun as under Node', async (pool, { skip }) => {
  skip(bun === null, 'there is no Bun: set BUN to its path, or put it on the PATH')
  const file = join(folder({ 'host.mjs': program(pool) }), 'host.mjs')
  const printedBy = (runtime) => promisify(execFile)(runtime, [file], { timeout: 50_000 })

  const underBun = await printedBy(bun)

  expect(underBun.stdout).toMatch(/^ok: ran ls\ndenied: .*not that.*failure: timeout.*failure: throw.*ok: ran pwd\n$/s)
  expect(underBun).toEqual(await printedBy(process.execPath))
})
