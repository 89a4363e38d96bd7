import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { compile } from '../../compiler/compile.js'
import { PROFILES } from '../../runtime/contract/profiles.js'

const EVENTS = ['tool.call', 'tool.check', 'command.run', 'session.start', 'engine.create', 'turn.step']

export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'mod run é-')))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  for (const [path, content] of Object.entries<string | Buffer>(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
  return root
}

export function request(root, { profile = 'claude', limits = {}, ...fields }: any = {}) {
  const { source, limits: defaults } = PROFILES[profile]
  const rules = { ...source, events: EVENTS, streamingEvents: ['turn.step'] }
  return { plugin: 'demo', root, entry: 'main.ts', kind: 'mod', rules, limits: { ...defaults, ...limits }, ...fields }
}

/** Compiles a plugin made of `files`, whose first file is the entry. */
export function build(files, options = {}): any {
  return compile(request(folder(files), { entry: Object.keys(files)[0], ...options }))
}

export function graphOf(files, options = {}) {
  const { graph, errors } = build(files, options)
  if (errors) throw new Error(JSON.stringify(errors))
  return graph
}

export const codesOf = (result) => result.errors?.map(({ code }) => code) ?? []
export const REGISTER = 'export function register(on) {}\n'
export const hook = (body, top = '') =>
  `${top}\nexport function register(on) {\n  on('tool.call', async ($, e, next) => { ${body} })\n}`
