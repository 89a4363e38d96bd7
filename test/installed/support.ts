import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterEach, beforeEach, expect, vi } from 'vitest'
import { bash, cli } from '../cli/support.js'
import { folder, HOOKS, MANIFEST, write } from '../support/folders.js'

export const CATALOG = '.claude-plugin/marketplace.json'
export const CLASSIC = {
  hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: 'echo classic >&2; exit 2' }] }] },
}
export const DENIES = (reason) => `on('tool.call', () => ({ deny: '${reason}' }))`

/** The folders of the running test. `github` stands in for github.com. */
export const here = { home: '', github: '', gitConfig: '' }

beforeEach(() => {
  const root = folder()
  Object.assign(here, { home: join(root, 'home'), github: join(root, 'github'), gitConfig: join(root, 'gitconfig') })
  write(root, {
    gitconfig: `[url "${pathToFileURL(here.github)}/"]\ninsteadOf = https://github.com/\n[user]\nname = test\nemail = test@example.com\n`,
  })
  vi.stubEnv('MOD_RUN_HOME', here.home)
  vi.stubEnv('GIT_CONFIG_GLOBAL', here.gitConfig)
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1')
})
afterEach(() => void vi.unstubAllEnvs())

/** The files of a plugin. Without `body` it has only a classic hook, which spares the test the compiler. */
export function plugin(name, body?, manifest = {}, files = {}) {
  return {
    [MANIFEST]: { name, version: '1.0.0', ...manifest },
    [HOOKS]: body === undefined ? CLASSIC : { modules: ['./register.js'] },
    ...(body !== undefined && { 'hooks/register.js': `export function register(on, options) {\n${body}\n}\n` }),
    ...files,
  }
}

export const under = (prefix, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${prefix}/${path}`, content]))

export const catalog = (sources, more = {}) => ({
  [CATALOG]: {
    name: 'shop',
    owner: { name: 'test' },
    plugins: Object.entries(sources).map(([name, source]) => ({ name, source })),
    ...more,
  },
})

/** The files of a marketplace that holds these plugins, by name. */
export const shop = (plugins) =>
  Object.assign(
    catalog(Object.fromEntries(Object.keys(plugins).map((name) => [name, `./${name}`]))),
    ...Object.entries(plugins).map(([name, files]) => under(name, files)),
  )

export const git = (dir, ...args) =>
  execFileSync('git', ['-C', dir, ...args], { encoding: 'utf8', stdio: 'pipe' }).trim()

/** Commits files to the stand-in for github.com/<repo>. */
export function publish(repo, files, tag?) {
  const dir = write(join(here.github, repo), files)
  git(dir, 'init', '--quiet', '--initial-branch=main')
  git(dir, 'add', '--all')
  git(dir, 'commit', '--quiet', '--allow-empty', '--message=change')
  if (tag) git(dir, 'tag', tag)
  return { dir, url: pathToFileURL(dir).href, sha: git(dir, 'rev-parse', 'HEAD') }
}

export async function add(...args) {
  const run = await cli(['add', ...args, '--yes'])
  expect(run.status, run.stderr + run.stdout).toBe(0)
  return run
}

export const listed = async () => (await cli(['list', '--json'])).lines
export const names = async () => (await listed()).map(({ name }) => name)
export const lock = () => JSON.parse(readFileSync(join(here.home, 'lock.json'), 'utf8'))
export const runInstalled = (input = bash('ls', { core: { result: 'ran' } }), options = {}) =>
  cli(['--installed', '-'], { input, ...options })
