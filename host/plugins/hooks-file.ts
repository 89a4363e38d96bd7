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
  notices.push(...classic.flatMap((declaration) => strayHooks(declaration, manifest.name)))
  const hooks = classic.length === 0 ? undefined : mergeHooks(classic.map(classicHooks).filter(isRecord))
  if (entry === undefined && hooks === undefined && notices.length === 0 && folder.has('hooks')) {
    const message = `No hooks are loaded. Write in ${DEFAULT_HOOKS_FILE}: { "modules": ["./register.js"] }.`
    notices.push({ code: 'NO_HOOKS', plugin: manifest.name, message })
  }
  return { entry, hooks, hooksFile: classic[0]?.file.source.file, notices }
}

/** The declared options that have a value in `layers`, unchecked: a plugin without a module loads whatever they are. */
export function optionsForHooks(
  { fields: { userConfig } }: Manifest,
  layers: readonly unknown[],
): { options: Record<string, string>; secrets: string[] } {
  const declared = isRecord(userConfig) ? userConfig : {}
  const set = layers
    .flatMap((layer) => Object.entries(layer ?? {}))
    .filter(([key, value]) => Object.hasOwn(declared, key) && value !== undefined)
  const isSecret = (key: string): boolean => isRecord(declared[key]) && declared[key].sensitive === true
  return {
    options: Object.fromEntries(set.map(([key, value]) => [key, String(value)])),
    secrets: set.flatMap(([key, value]) =>
      isSecret(key) && typeof value !== 'boolean' ? [value].flat().map(String) : [],
    ),
  }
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
  const events = Object.entries(value).filter(isEventEntry)
  return events.length > 0 ? Object.fromEntries(events) : undefined
}

function isEventEntry([key, groups]: [string, unknown]): boolean {
  return key !== 'modules' && (Array.isArray(groups) || /^[A-Z]/.test(key))
}

/** Names what stands in a hooks file and is not read. */
function strayHooks({ file, path, value }: Declaration, plugin: string): Notice[] {
  if (!isRecord(value) || value.hooks === undefined || value.hooks === null) return []
  const stray = (key: string, problem: string): Notice => {
    return {
      code: 'HOOK_CONFIG_INVALID',
      plugin,
      at: file.locate([...path, key]),
      message: `${key} is ignored: ${problem}`,
    }
  }
  if (!isRecord(value.hooks)) return [stray('hooks', 'it must be an object with a list for each event.')]
  return Object.keys(value).flatMap((key) => (/^[A-Z]/.test(key) ? stray(key, 'put it inside "hooks".') : []))
}

/** An event's malformed value is passed on, for the loader of classic hooks to report. */
function mergeHooks(parts: readonly Record<string, unknown>[]): unknown {
  const events = new Map<string, unknown>()
  for (const [event, groups] of parts.flatMap((part) => Object.entries(part))) {
    events.set(event, events.has(event) ? [events.get(event), groups].flat() : groups)
  }
  return Object.fromEntries(events)
}
