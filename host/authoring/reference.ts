import * as z from 'zod'
import { CODE_AREAS } from '../../runtime/base/codes/table.js'
import type { EventRow } from '../../runtime/contract/rows/row.js'
import { EVENT_NAMES, eventRow, isOpEvent } from '../../runtime/contract/table.js'
import { ELEMENTS, type ElementTable } from '../../runtime/contract/ui/elements.js'
import { SITE_PROPS } from '../../runtime/contract/ui/site-props.js'
import { isDrawnOn, SURFACES } from '../../runtime/contract/ui/surfaces.js'
import { byNoun, changeableFields } from './event-views.js'
import { constructorProps, methodViews, type MethodView } from './signatures.js'
import { after, objectOf, TypePrinter } from './type-printer.js'

const INTRODUCTION = `# Reference

Every [event](#events), [classic event](#classic-events), [method of \`$\`](#methods), [element](#elements),
[site](#sites), [shared type](#shared-types) and [error code](#error-codes). For a first mod, read
[the tutorial](mods.md). \`npm run reference\` makes this page from \`runtime/contract/\` and \`runtime/base/codes/\`.`

const code = (...lines: string[]): string => `\`\`\`ts\n${lines.join('\n')}\n\`\`\``
const sentences = (...parts: (string | undefined | false)[]): string => parts.filter(Boolean).join(' ')
const isClassic = (name: string): boolean => name.startsWith('classic.') && name !== 'classic.PreToolUse'

function eventEntry(name: string, printer: TypePrinter, common: readonly string[] = []): string[] {
  const row = eventRow(name)!
  const own = (schema: z.ZodType): string =>
    isClassic(name)
      ? objectOf(printer.members(schema, 'event').filter((member) => !common.includes(member)))
      : printer.type(schema, 'event')
  const parts: [string, z.ZodType | undefined][] = [
    ['e', row.input],
    ['chunk', row.chunk],
    ['result', row.result],
  ]
  return [
    `### \`${name}\``,
    sentences(row.about, !isClassic(name) && changeableFields(row)),
    code(...parts.flatMap(([label, schema]) => (schema ? after(`${label}:`, own(schema)) : []))),
  ]
}

function classicEvents(printer: TypePrinter): string[] {
  const names = EVENT_NAMES.filter(isClassic)
  const inAll = (part: (row: EventRow) => z.ZodType): string[] =>
    names
      .map((name) => printer.members(part(eventRow(name)!), 'event'))
      .reduce((kept, members) => kept.filter((member) => members.includes(member)))
  const [inputs, results] = [inAll(({ input }) => input), inAll(({ result }) => result)]
  return [
    '## Classic events',
    'A mod can hook the events of [classic hooks](classic-hooks.md). All but `classic.PreToolUse` have these fields, which a hook cannot change, beside their own, which it can. A result of `{}` has no opinion.',
    code(`e: ${objectOf(inputs)}`, `result: ${objectOf(results)}`),
    ...names.flatMap((name) => eventEntry(name, printer, [...inputs, ...results, 'decision?: never'])),
  ]
}

function methodEntry({ name, about, signatures }: MethodView, printer: TypePrinter): string[] {
  const row = eventRow(name)
  const grant = row?.grant && `It needs the grant \`${row.grant}\`.`
  return [
    `#### \`$.${name}\``,
    sentences(
      about,
      grant,
      row && !row.isOp && `It raises the event [\`${name}\`](#${name.replace('.', '').toLowerCase()}).`,
    ),
    code(
      ...signatures.map((signature) => `$.${name}${signature}`),
      ...(row?.isOp ? [after('e:', printer.type(row.input, 'event'))] : []),
    ),
  ]
}

function elementEntry(name: keyof ElementTable, printer: TypePrinter): string[] {
  const surfaces = SURFACES.filter((surface) => isDrawnOn(surface, name))
  const only = surfaces.length < SURFACES.length && `Surfaces: ${surfaces.join(', ')}.`
  return [`### \`${name}\``, sentences(ELEMENTS[name].about, only), code(objectOf(constructorProps(name, printer)))]
}

function codeTable({ title, errors, notices }: { title: string; errors: object; notices: object }): string[] {
  const rows = (table: object, kind: string): string[] =>
    Object.entries(table).map(([name, meaning]) => `| \`${name}\` | ${kind} | ${meaning.replaceAll('|', '\\|')} |`)
  const all = [...rows(errors, 'error'), ...rows(notices, 'notice')]
  return all.length === 0 ? [] : [`### ${title}`, ['| Code | Kind | Meaning |', '|---|---|---|', ...all].join('\n')]
}

/** The text of docs/reference.md. */
export function reference(): string {
  const printer = new TypePrinter({ spellsOutAbsent: false })
  const parts = [
    INTRODUCTION,
    '## Events',
    'A hook gets `e` and returns `result`. The fields that it may not change in a call of `next` belong to the host.',
    ...EVENT_NAMES.filter((name) => !isOpEvent(name) && !isClassic(name))
      .sort()
      .flatMap((name) => eventEntry(name, printer)),
    ...classicEvents(printer),
    '## Methods',
    'A method with an `e` is an event too, which other mods can hook. Such a hook answers `{ value }`, to which the call resolves, or `{ deny }`, with which it rejects. [Grants](security.md) are given by the host.',
    ...[...byNoun(methodViews(printer), ({ name }) => name)].flatMap(([noun, views]) => [
      `### \`$.${noun}\``,
      ...views.flatMap((view) => methodEntry(view, printer)),
    ]),
    '## Elements',
    'A `ui.render` hook gets these from `$.ui.resolve(e)`, and calls them or writes them as JSX. Each is shown with its props.',
    ...(Object.keys(ELEMENTS) as (keyof ElementTable)[]).flatMap((name) => elementEntry(name, printer)),
    '## Sites',
    'The values of `component` in `ui.render`, each with its `props`. Which of them are raised is up to the host.',
    ...Object.entries(SITE_PROPS).flatMap(([name, { about, props }]) => [
      `### \`${name}\``,
      about,
      code(printer.type(z.object(props()), 'event')),
    ]),
  ]
  printer.named.set('RenderElement', '{ type: string; props?: object; children?: (string | RenderElement)[] }')
  const shared = [...printer.named].sort(([one], [other]) => (one < other ? -1 : 1))
  parts.push(
    '## Shared types',
    'The types that have a name above. Those of state, tools and streams are in the file that `mod-run types` writes.',
    code(...shared.map(([name, type]) => after(`type ${name} =`, type))),
    '## Error codes',
    'An error is the `code` of a `ModError`. A notice stops nothing, and may also carry the code of an error. Codes are stable.',
    ...CODE_AREAS.flatMap(codeTable),
  )
  return `${parts.join('\n\n')}\n`
}
