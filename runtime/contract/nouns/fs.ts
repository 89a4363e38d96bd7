import { isAbsolute, resolve } from 'node:path'
import * as z from 'zod'
import { method, op, versionedValue } from '../rows/define.js'
import { Refusal, type Caller, type MethodRow } from '../rows/row.js'
import { contentOf, followChangedContent } from '../rows/rules.js'
import { count, fields, nonEmpty, optionalFlag, optionalText, typed } from '../rows/shapes.js'

type FileFacts = { kind: 'file' | 'dir' | 'other'; size: number; mtimeMs: number; isLink: boolean }
type Ancestor = { dir: string; name: string; content: string; parts: { path: string; content: string }[] }

function absolute(path: string, { cwd }: Caller): string {
  const resolved = resolve(cwd, path)
  if (resolved.startsWith('\\\\')) throw new Refusal(`path: ${path} is a network location`)
  return resolved
}

const range = () => ({ offset: count().optional(), length: count().optional() })
const form = () => z.enum(['text', 'bytes'])
const condition = () => ({ ifVersion: count().optional() })

const ancestry = () =>
  z.object({
    names: z.array(
      z
        .string()
        .refine(
          (name) => name.endsWith('.md') && !isAbsolute(name) && !name.split(/[\\/]/).includes('..'),
          'must be a relative .md name without ..',
        ),
    ),
    of: nonEmpty().optional(),
    below: nonEmpty().optional(),
  })

const transfer = () => op({ input: fields({ from: nonEmpty(), to: nonEmpty() }), value: typed<void>(), grant: 'write' })

function transfers(): MethodRow {
  return method({
    takes: { from: nonEmpty(), to: nonEmpty() },
    pack: ({ from, to }, caller) => ({ from: absolute(from, caller), to: absolute(to, caller) }),
  })
}

export const FS_EVENTS = {
  'fs.read': () =>
    op({
      input: fields({ path: nonEmpty(), as: form(), ...range() }),
      defaults: { as: () => 'text' },
      value: typed<string | { base64: string }>(),
      grant: 'read',
    }),
  'fs.write': () =>
    op({
      input: fields({ path: nonEmpty(), text: z.string(), base64: optionalText(), ...condition() }),
      rewrite: followChangedContent,
      value: typed<{ isSet: boolean; version: number } | void>(),
      grant: 'write',
    }),
  'fs.list': () =>
    op({
      input: fields({ path: nonEmpty() }),
      value: typed<(FileFacts & { name: string })[]>(),
      grant: 'read',
    }),
  'fs.exists': () => op({ input: fields({ path: nonEmpty() }), value: typed<boolean>(), grant: 'read' }),
  'fs.stat': () =>
    op({
      input: fields({ path: nonEmpty(), resolve: z.boolean() }),
      defaults: { resolve: () => false },
      value: typed<FileFacts & { realPath?: string; version?: number }>(),
      grant: 'read',
    }),
  'fs.ancestors': () => op({ input: ancestry(), value: typed<Ancestor[]>(), grant: 'read' }),
  'fs.remove': () =>
    op({
      input: fields({ path: nonEmpty(), ...condition() }),
      value: typed<{ isDeleted: boolean; version: number } | void>(),
      grant: 'write',
    }),
  'fs.rename': transfer,
  'fs.copy': transfer,
}

export const FS_METHODS = {
  'fs.read': () =>
    method({
      takes: { path: nonEmpty(), options: z.object({ as: form().optional(), ...range() }).nullish() },
      pack: ({ path, options }, caller) => ({ path: absolute(path, caller), ...options, as: options?.as ?? 'text' }),
    }),
  'fs.write': () =>
    method({
      takes: {
        path: nonEmpty(),
        text: z.union([z.string(), z.object({ base64: z.string() })], 'expected a string or { base64 }'),
        options: z.object(condition()).optional(),
      },
      pack: ({ path, text, options }, caller) => ({ path: absolute(path, caller), ...contentOf(text), ...options }),
      unpack: versionedValue,
    }),
  'fs.list': () =>
    method({
      takes: { path: nonEmpty().default('.') },
      pack: ({ path }, caller) => ({ path: absolute(path, caller) }),
    }),
  'fs.exists': () =>
    method({
      takes: { path: nonEmpty() },
      pack: ({ path }, caller) => ({ path: absolute(path, caller) }),
    }),
  'fs.stat': () =>
    method({
      takes: { path: nonEmpty(), options: z.object({ resolve: optionalFlag() }).optional() },
      pack: ({ path, options }, caller) => ({ path: absolute(path, caller), resolve: options?.resolve ?? false }),
    }),
  'fs.ancestors': () =>
    method({
      takes: { request: ancestry() },
      pack: ({ request }, caller) => ({ ...request, of: request.of && absolute(request.of, caller) }),
    }),
  'fs.remove': () =>
    method({
      takes: { path: nonEmpty(), options: z.object(condition()).optional() },
      pack: ({ path, options }, caller) => ({ path: absolute(path, caller), ...options }),
      unpack: versionedValue,
    }),
  'fs.rename': transfers,
  'fs.copy': transfers,
}
