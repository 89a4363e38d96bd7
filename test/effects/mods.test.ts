import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test, vi } from 'vitest'
import { folder, openSession, serve } from './probe.js'

const fixture = (name) => fileURLToPath(new URL(`../../fixtures/${name}`, import.meta.url))
const bash = (session, command, core) => session.dispatch('tool.call', { tool: 'Bash', command }, { core })

test('the shell guard asks git for the branch, and records each of its refusals', async () => {
  const cwd = folder()
  execFileSync('git', ['init', '-q', '-b', 'main'], { cwd })
  const grants = { run: ['git'], read: ['audit.jsonl'], write: ['audit.jsonl'] }
  const plugins = [{ dir: fixture('shell-guard'), grants, options: { auditFile: 'audit.jsonl' } }]
  const { session } = await openSession({ plugins, cwd })
  const shell = vi.fn(() => ({ result: 'ran' }))

  await Promise.all(['git push -f', 'rm -rf ~', 'rm -rf /'].map((command) => bash(session, command, shell)))
  expect(shell).not.toHaveBeenCalled()
  execFileSync('git', ['checkout', '-q', '-b', 'topic'], { cwd })
  expect((await bash(session, 'git push -f', shell)).result).toBe('ran')

  const lines = readFileSync(join(cwd, 'audit.jsonl'), 'utf8').trim().split('\n')
  expect(lines.map((line) => JSON.parse(line).command).sort()).toEqual(['git push -f', 'rm -rf /', 'rm -rf ~'])
})

test('the redactor masks the values of a real file, and without the grant lets nothing through', async () => {
  const cwd = folder({ '.env': 'DB_PASSWORD=correct-horse\n' })
  const leak = async (grants) => {
    const plugins = [{ dir: fixture('secret-redactor'), grants, options: { envFile: '.env' } }]
    return bash((await openSession({ plugins, cwd })).session, 'cat .env', () => ({ result: 'is correct-horse' }))
  }

  expect(await leak({ read: ['.env'] })).toEqual({ result: 'is [redacted DB_PASSWORD]' })
  expect(await leak({})).toEqual({ deny: expect.stringContaining('--allow-read=') })
})

test('the redactor withholds a result that is too large for it to read', async () => {
  const { session } = await openSession({ plugins: [fixture('secret-redactor')], limits: { toolResultBytes: 1000 } })
  const execute = () => ({ result: `${'x '.repeat(10_000)}ghp_${'a1'.repeat(18)}` })

  const outcome = await session.callTool({ tool: 'Read', input: {} }, { execute })
  expect(outcome).toMatchObject({ status: 'denied', text: expect.stringContaining('this large') })
})

test('the usage meter reports on its timer, with the totals of earlier sessions', async () => {
  const server = await serve((response) => response.end())
  const store = folder()
  const meter = (options) =>
    openSession({ plugins: [{ dir: fixture('usage-meter'), grants: { net: [server.endpoint] }, options }], store })

  const earlier = await meter({})
  await bash(earlier.session, 'ls', () => ({ result: '' }))
  await earlier.session.close()
  const { session } = await meter({ saveSeconds: 0.02, reportUrl: server.url })
  await bash(session, 'ls', () => ({ result: '' }))

  await expect.poll(() => server.requests.map(({ body }) => body), { timeout: 20_000 }).toEqual(['{"Bash":2}'])
})
