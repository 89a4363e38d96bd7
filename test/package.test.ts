import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { sessionOf, useAgentsIn } from './adapters/support.js'
import { PROJECT } from './cli/support.js'
import { folder, mod } from './support/folders.js'
import { install, INSTALL_MS, run } from './support/npm.js'

const manifest = JSON.parse(readFileSync(`${PROJECT}package.json`, 'utf8'))
const scratch = mkdtempSync(join(tmpdir(), 'mod-run-package-'))
const checkout = join(scratch, 'checkout')

const CONSUMER = `import { createHost, ModError, type Session } from 'mod-run'

const host = createHost()
const session: Session = await host.openSession({ plugins: ['./hello-mod'] })
const answer = await session.dispatch('command.run', { command: 'hello', args: 'types' })
const text: string | undefined = answer.text
const code: unknown = await host.openSession({ plugins: ['./absent'] }).catch((error) => error instanceof ModError && error.code)
console.log(JSON.stringify({ text, code }))
await host.close()

export function misuse(): void {
  // @ts-expect-error A command's name is a string.
  void session.dispatch('command.run', { command: 1 })
  // @ts-expect-error There is no such pool.
  createHost({ pool: 'other' })
}
`

/** A copy of the working tree, because packing rebuilds dist/ while other tests use it. */
beforeAll(async () => {
  const files = await run(PROJECT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
  for (const file of files.split('\0').filter((path) => path !== '' && existsSync(PROJECT + path))) {
    cpSync(PROJECT + file, join(checkout, file))
  }
  await run(checkout, 'git', 'init')
  await run(checkout, 'git', 'add', '--all')
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false']
  await run(checkout, 'git', ...author, 'commit', '--quiet', '--no-verify', '--message', 'The working tree')
})

afterAll(() => rmSync(scratch, { recursive: true, force: true }))

const SOURCES = {
  async tarball() {
    symlinkSync(`${PROJECT}node_modules`, join(checkout, 'node_modules'))
    await run(checkout, 'npm', 'pack', '--pack-destination', scratch)
    return join(scratch, `${manifest.name}-${manifest.version}.tgz`)
  },
  git: async () => `git+${pathToFileURL(checkout)}`,
}

/** The two installs have the same declarations, so each is checked by another TypeScript. */
const COMPILERS = {
  tarball: 'node_modules/typescript/bin/tsc',
  git: `${PROJECT}node_modules/typescript-native/bin/tsc`,
}

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  const app = join(scratch, `from-${source}`)
  const bin = (name, ...args) => run(app, join(app, 'node_modules/.bin', name), ...args)

  beforeAll(async () => {
    mkdirSync(app)
    writeFileSync(join(app, 'package.json'), '{ "private": true, "type": "module" }')
    for (const name of ['hello-mod', 'shell-guard', 'events'])
      cpSync(`${PROJECT}fixtures/${name}`, join(app, name), { recursive: true })
    const nodeTypes = `@types/node@${manifest.devDependencies['@types/node']}`
    await install(app, await SOURCES[source](), nodeTypes)
  }, INSTALL_MS)

  test("mod-run runs events and a mod's tests", async () => {
    expect(await bin('mod-run', '--version')).toBe(`${manifest.version}\n`)
    expect(JSON.parse(await bin('mod-run', 'hello-mod', 'events/hello.json')).result.text).toContain('Hello')
    expect(await bin('mod-run', 'test', 'shell-guard')).toMatch(/^ [1-9]\d* pass\n 0 fail$/m)
  })

  test('an agent that it attaches runs an added mod', async () => {
    const root = folder({})
    useAgentsIn(root, join(root, 'home'))
    vi.stubEnv('PATH', `${dirname(process.execPath)}:${process.env.PATH}`)
    await bin('mod-run', 'add', mod('refuses', `on('tool.call', () => ({ deny: 'not today' }))`), '--yes', '--guard')
    await bin('mod-run', 'attach', 'qwen')
    await using session = sessionOf(root, 'qwen', 'one')

    const answer = await session.fire('PreToolUse', { tool_name: 'run_shell_command', tool_input: { command: 'ls' } })
    expect(JSON.stringify(answer)).toContain('not today')
  })

  test(
    'a program that imports it compiles strictly, with its declarations checked, and runs',
    async () => {
      // The optional peer `ai` is not installed, and no other entry may need it.
      const imports = Object.keys(manifest.exports)
        .filter((path) => !path.endsWith('.json') && path !== './ai-sdk')
        .map((path) => `import 'mod-run${path.slice(1)}'\n`)
      writeFileSync(join(app, 'main.ts'), imports.join('') + CONSUMER)
      await run(
        app,
        process.execPath,
        COMPILERS[source],
        'main.ts',
        '--strict',
        '--module',
        'nodenext',
        '--target',
        'es2023',
        '--types',
        'node',
      )
      const output = JSON.parse(await run(app, process.execPath, 'main.js'))
      expect(output).toEqual({ text: expect.stringContaining('types'), code: 'PLUGIN_NOT_FOUND' })
    },
    INSTALL_MS,
  )
})
