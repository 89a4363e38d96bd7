import { isAbsolute, resolve } from 'node:path'
import * as z from 'zod'
import { method, op, versionedValue } from '../rows/define.js'
import { named } from '../rows/describe.js'
import { Refusal, type Caller, type EventEntries } from '../rows/row.js'
import { contentOf, followChangedContent } from '../rows/rules.js'
import {
  bytes,
  count,
  deleted,
  fields,
  nonEmpty,
  nothing,
  optionalFlag,
  optionalText,
  typed,
  written,
} from '../rows/shapes.js'

const fileFacts = () => ({
  kind: z.enum(['file', 'dir', 'other']),
  size: z.number(),
  mtimeMs: z.number(),
  isLink: z.boolean(),
})
const ancestor = () =>
  named(
    'FsAncestor',
    z.object({
      dir: z.string(),
      name: z.string(),
      content: z.string(),
      parts: z.array(z.object({ path: z.string(), content: z.string() })),
    }),
  )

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

const transfer = () => op({ input: fields({ from: nonEmpty(), to: nonEmpty() }), value: nothing(), grant: 'write' })

function transfers() {
  return method({
    takes: { from: nonEmpty(), to: nonEmpty() },
    pack: ({ from, to }, caller) => ({ from: absolute(from, caller), to: absolute(to, caller) }),
  })
}

export const FS_EVENTS = {
  'fs.read': {
    about: "Reads a file as UTF-8 text, or as base64 with `as: 'bytes'`.",
    build: () =>
      op({
        input: fields({ path: nonEmpty(), as: form(), ...range() }),
        defaults: { as: () => 'text' },
        value: typed(() => z.union([z.string(), bytes()])),
        grant: 'read',
      }),
  },
  'fs.write': {
    about: 'Writes a file, and makes the folders above it. `ifVersion: 0` writes only a new file.',
    build: () =>
      op({
        input: fields({ path: nonEmpty(), text: z.string(), base64: optionalText(), ...condition() }),
        rewrite: followChangedContent,
        value: typed(() => z.union([written(), z.void()])),
        grant: 'write',
      }),
  },
  'fs.list': {
    about: 'Lists a folder, one level deep, without following links.',
    build: () =>
      op({
        input: fields({ path: nonEmpty() }),
        value: typed(() => z.array(named('FsEntry', z.object({ name: z.string(), ...fileFacts() })))),
        grant: 'read',
      }),
  },
  'fs.exists': {
    about: 'Tells whether a path exists.',
    build: () => op({ input: fields({ path: nonEmpty() }), value: typed(z.boolean), grant: 'read' }),
  },
  'fs.stat': {
    about: 'Describes a file or folder, following links. It rejects if there is none.',
    build: () =>
      op({
        input: fields({ path: nonEmpty(), resolve: z.boolean() }),
        defaults: { resolve: () => false },
        value: typed(() =>
          named('FsStat', z.object({ ...fileFacts(), realPath: optionalText(), version: z.number().optional() })),
        ),
        grant: 'read',
      }),
  },
  'fs.ancestors': {
    about: 'Reads the Markdown files of the given names in each folder from the root down to the working directory.',
    build: () => op({ input: ancestry(), value: typed(() => z.array(ancestor())), grant: 'read' }),
  },
  'fs.remove': {
    about: 'Removes a file, a link or an empty folder.',
    build: () =>
      op({
        input: fields({ path: nonEmpty(), ...condition() }),
        value: typed(() => z.union([deleted(), z.void()])),
        grant: 'write',
      }),
  },
  'fs.rename': {
    about: 'Moves a regular file.',
    build: transfer,
  },
  'fs.copy': {
    about: 'Copies a regular file.',
    build: transfer,
  },
} satisfies EventEntries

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
        text: z.union([z.string(), bytes()], 'expected a string or { base64 }'),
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
