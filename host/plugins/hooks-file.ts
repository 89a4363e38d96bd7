import { posix, resolve } from 'node:path'
import * as z from 'zod'
import { isRecord } from '../../runtime/base/equal.js'
import type { Notice } from '../base/reports.js'
import type { JsonFile, JsonPath } from './json-file.js'
import { DEFAULT_HOOKS_FILE, type Manifest } from './manifest.js'
import { type PluginFolder, pathInside } from './plugin-folder.js'

export interface PluginHooks {
  entry?: string
  /** Classic hooks by event, unchecked. */
  hooks: unknown
  hooksFile?: string
  notices: Notice[]
}

/** A hooks file, or its equivalent written into the manifest. */
interface Declaration {
  file: JsonFile
  path: JsonPath
  value: unknown
  /** The folder that its module paths start from. Absent where it may name no module. */
  base?: string
}

const declarationSchema = z.lazy(() =>
  z.looseObject({ modules: z.array(z.string().min(1), 'expected a list such as ["./register.js"]').optional() }),
)

export function readHooks(folder: PluginFolder, manifest: Manifest): PluginHooks {
  if (manifest.isAgentPlugin) {
    const message = 'This is an Agent Plugins v1 package, so it loads no hooks. Give it a .claude-plugin/plugin.json.'
    return { hooks: undefined, notices: [{ code: 'HOOKS_IGNORED', plugin: manifest.name, message }] }
  }
  const notices: Notice[] = []
  const declarations = findDeclarations(folder, manifest, notices)
  const entry = soleModule(declarations)
  const classic = declarations.filter((declaration) => classicHooks(declaration) !== undefined)
  const hooks = classic.map(classicHooks).reduce(mergeHooks, undefined)
  if (entry === undefined && hooks === undefined && notices.length === 0 && folder.has('hooks')) {
    const message = `No hooks are loaded. Write in ${DEFAULT_HOOKS_FILE}: { "modules": ["./register.js"] }.`
    notices.push({ code: 'NO_HOOKS', plugin: manifest.name, message })
  }
  return { entry, hooks, hooksFile: classic[0]?.file.source.file, notices }
}

function findDeclarations(folder: PluginFolder, manifest: Manifest, notices: Notice[]): Declaration[] {
  const { name: plugin, format, file, fields } = manifest
  const source = { code: 'HOOKS_FILE_INVALID', plugin } as const
  const named: unknown[] = [fields.hooks ?? []].flat()
  const inline: Declaration[] = []
  // Claude adds the files that the manifest names to the default one; Qwen reads them in its place.
  const readsDefault = format === 'claude' || !named.some((item) => typeof item === 'string')
  const paths = new Set(readsDefault && folder.has(DEFAULT_HOOKS_FILE) ? [DEFAULT_HOOKS_FILE] : [])

  for (const [index, item] of named.entries()) {
    const path = Array.isArray(fields.hooks) ? ['hooks', index] : ['hooks']
    if (typeof item !== 'string') {
      inline.push({ file, path, value: item, base: '.' })
      continue
    }
    const inside = pathInside('.', item)
    if (inside !== undefined) {
      paths.add(inside)
      continue
    }
    const message = `No mod is loaded from "${item}": the hooks path must be relative and stay inside the plugin.`
    notices.push({ code: 'HOOKS_PATH_OUTSIDE', plugin, at: file.locate(path), message })
    if (format === 'qwen') inline.push(whole(folder.readOutside({ ...source, file: resolve(folder.root, item) })))
  }
  return [...[...paths].map((path) => whole(folder.read({ ...source, file: path }), posix.dirname(path))), ...inline]
}

function whole(file: JsonFile, base?: string): Declaration {
  return { file, path: [], value: file.value, base }
}

function soleModule(declarations: readonly Declaration[]): string | undefined {
  let entry: string | undefined
  for (const { file, path, value, base } of declarations) {
    if (base === undefined) continue
    for (const [index, module] of (file.check(declarationSchema, value, path).modules ?? []).entries()) {
      const place = [...path, 'modules', index]
      if (entry !== undefined) {
        throw file.fault(place, `A plugin has one module. Import "${module}" from ${entry}.`, 'TOO_MANY_MODULES')
      }
      entry = pathInside(base, module)
      if (entry === undefined) {
        const message = `The module "${module}" must be a relative path that stays inside the plugin.`
        throw file.fault(place, message, 'MODULE_OUTSIDE_PLUGIN')
      }
    }
  }
  return entry
}

/** The events stand under `hooks`, or at the top level beside `modules`. */
function classicHooks({ value }: Declaration): unknown {
  if (!isRecord(value)) return undefined
  if (value.hooks !== undefined) return value.hooks
  const events = Object.entries(value).filter(([key, groups]) => key !== 'modules' && Array.isArray(groups))
  return events.length > 0 ? Object.fromEntries(events) : undefined
}

function mergeHooks(held: unknown, added: unknown): unknown {
  if (held === undefined) return added
  // A malformed part is passed on as it is, for the loader of classic hooks to report.
  if (!isRecord(held) || !isRecord(added)) return isRecord(held) ? added : held
  const events = new Map(Object.entries(held))
  for (const [event, groups] of Object.entries(added)) events.set(event, [events.get(event) ?? [], groups].flat())
  return Object.fromEntries(events)
}
