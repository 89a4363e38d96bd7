import { existsSync } from 'node:fs'
import { join } from 'node:path'
import validRange from 'semver/ranges/valid.js'
import * as z from 'zod'
import type { ModErrorData } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Notice } from '../base/reports.js'
import type { JsonPath } from '../plugins/json-file.js'
import type { TypedPlugin } from './contract-file.js'

/** What Claude Code says of a plugin that mod-run loads. */
export interface Objections {
  errors: ModErrorData[]
  warnings: Notice[]
}

export function isReservedName(name: string): boolean {
  const words = name.toLowerCase()
  return (
    /^(claude|anthropics?|cc-plugin)-/.test(words) ||
    /official[^a-z]?(claude|anthropic)|(claude|anthropic)[^a-z]?official/.test(words)
  )
}

const ownPath = () =>
  z
    .string()
    .refine(
      (path) => (path === '.' || path.startsWith('./')) && !path.split('/').includes('..'),
      'must start with ./ and stay in the plugin',
    )
const ownPaths = () =>
  z.union(
    [ownPath(), z.array(ownPath())],
    'must be a path that starts with ./ and stays in the plugin, or a list of them',
  )

function servers() {
  const server = z.union([
    z.looseObject({ command: z.string().min(1) }),
    z.looseObject({ type: z.string(), url: z.string() }),
  ])
  const one = z.union([z.string(), z.record(z.string(), server)])
  return z.union([one, z.array(one)], 'must be a path, or servers by name, each with a command or a type and a url')
}

/** With a fault in one of these, Claude Code does not load the plugin. */
const loadable = () =>
  z
    .object({
      types: ownPath().endsWith('.d.ts', 'must name a .d.ts file'),
      userConfig: z.record(
        z.string().regex(/^[A-Za-z_]\w*$/),
        z.unknown(),
        'a key has only letters, digits and _, and no digit first',
      ),
      defaultEnabled: z.boolean(),
      mcpServers: servers(),
      skills: ownPaths(),
      agents: ownPaths(),
    })
    .partial()

/** With a fault in one of these it does, but `claude plugin validate` fails. */
function valid(root: string) {
  const existing = (given: unknown): boolean =>
    [given].flat().every((path) => typeof path !== 'string' || existsSync(join(root, path)))
  return z
    .object({
      name: z.string().refine((name) => !isReservedName(name), "this name looks like one of Anthropic's"),
      description: z.string(),
      author: z.looseObject({ name: z.string() }, 'must be an object such as { "name": "…" }'),
      homepage: z.url(),
      repository: z.string(),
      license: z.string(),
      keywords: z.array(z.string()),
      engines: z.looseObject({
        'claude-code': z
          .string()
          .refine((range) => validRange(range) !== null, 'must be a version range')
          .optional(),
      }),
      commands: z.unknown().refine(existing, 'names a path that does not exist'),
    })
    .partial()
}

const OTHER_KEYS = [
  '$schema',
  'version',
  'displayName',
  'icon',
  'dependencies',
  'hooks',
  'network',
  'outputStyles',
  'lspServers',
  'monitors',
  'themes',
  'channels',
  'settings',
  'experimental',
  'metadata',
  'workflows',
]

export const NOT_LOADED = 'Claude Code would not load the plugin.'
export const NOT_VALID = '`claude plugin validate` would fail.'

export function manifestObjections({ root, manifest: { name, fields, file, format } }: TypedPlugin): Objections {
  const placed = (path: JsonPath, message: string) => ({ plugin: name, at: file.locate(path), message })
  if (format !== 'claude' || !existsSync(join(root, '.claude-plugin/plugin.json'))) {
    const message = `It has no .claude-plugin/plugin.json. ${NOT_VALID}`
    return { errors: [{ code: 'CLAUDE_NOT_VALID', plugin: name, message }], warnings: [] }
  }
  const [needed, wanted] = [loadable(), valid(root)]
  const faults = (schema: z.ZodType, code: ModErrorData['code'], effect: string): ModErrorData[] =>
    (schema.safeParse(fields).error?.issues ?? []).map(({ path, message }) => ({
      code,
      ...placed(path, `${path.join('.')}: ${message}. ${effect}`),
    }))

  const known = [...Object.keys(needed.shape), ...Object.keys(wanted.shape), ...OTHER_KEYS]
  const { network } = fields
  const hasBadNetwork = network !== undefined && !(isRecord(network) && Array.isArray(network.hosts))
  const advice = [
    ...Object.keys(fields)
      .filter((key) => !known.includes(key))
      .map((key) => placed([key], `Claude Code ignores the key "${key}".`)),
    ...['version', 'description', 'author']
      .filter((key) => fields[key] === undefined)
      .map((key) => placed([], `The manifest has no "${key}".`)),
    ...(/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name)
      ? []
      : [placed(['name'], 'The name is not in kebab case, such as "my-mod".')]),
    ...(hasBadNetwork ? [placed(['network'], 'network must be { "hosts": […] }.')] : []),
  ]
  return {
    errors: [...faults(needed, 'CLAUDE_NOT_LOADED', NOT_LOADED), ...faults(wanted, 'CLAUDE_NOT_VALID', NOT_VALID)],
    warnings: advice.map((notice) => ({ code: 'CLAUDE_WARNING', ...notice })),
  }
}
