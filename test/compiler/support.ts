import { compile } from '../../compiler/compile.js'
import { PROFILES } from '../../runtime/contract/profiles.js'
import { folder } from '../support/folders.js'

export { folder }

const EVENTS = ['tool.call', 'tool.check', 'command.run', 'session.start', 'engine.create', 'turn.step']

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
