import * as z from 'zod'
import { notesOf } from '../../runtime/contract/rows/describe.js'
import {
  EVENT_NAMES,
  eventRow,
  eventsWith,
  isOpEvent,
  METHOD_NAMES,
  methodRow,
  STREAMING_EVENTS,
} from '../../runtime/contract/table.js'
import { ELEMENTS, type ElementTable } from '../../runtime/contract/ui/elements.js'
import { SITE_PROPS } from '../../runtime/contract/ui/site-props.js'
import { CLIENT_ELEMENTS, isDrawnOn, SURFACES } from '../../runtime/contract/ui/surfaces.js'
import { byNoun, changeableFields, filledFields } from './event-views.js'
import { shippedFiles } from './files.js'
import { constructorProps, methodViews } from './signatures.js'
import { after, block, literal, objectOf, shapeOf, TypePrinter, unionOf } from './type-printer.js'

/** The first line of what `mod-run types` writes, by which it knows its own files. */
export const OWN_MARK = '// Written by `mod-run types`, which overwrites it.'

const doc = (...sentences: (string | undefined)[]): string => `/** ${sentences.filter(Boolean).join(' ')} */`
const memberName = (name: string): string => name.split('.')[1]!
const typeName = (event: string): string => event.replace(/(?:^|\.)(.)/g, (_, first: string) => first.toUpperCase())
const exported = (name: string, members: string[]): string => `export interface ${name} ${block(members)}`

/** The declarations of a module. A name that is written by hand in `files/` keeps that definition. */
class Aliases {
  readonly lines: string[] = []
  readonly #taken: Set<string>

  constructor(byHand: string) {
    this.#taken = new Set([...byHand.matchAll(/\b(?:type|interface) (\w+)/g)].map(([, name]) => name!))
  }

  add(name: string, type: string, comment?: string): void {
    if (this.#taken.has(name) || name === type) return
    this.#taken.add(name)
    this.lines.push(...(comment ? [comment] : []), after(`export type ${name} =`, type))
  }
}

function events(printer: TypePrinter, aliases: Aliases): string[] {
  for (const name of EVENT_NAMES) {
    const row = eventRow(name)!
    const result = row.value ? printer.type(row.value, 'value') : printer.type(row.result, 'event')
    aliases.add(`${typeName(name)}Input`, printer.type(row.input, 'event'), doc(row.about, changeableFields(row)))
    aliases.add(`${typeName(name)}Result`, result, doc(`The ${row.isOp ? 'value' : 'result'} of \`${name}\`.`))
    if (row.chunk) aliases.add(`${typeName(name)}Chunk`, printer.type(row.chunk, 'event'))
  }
  const table = (name: string, names: readonly string[], part: string): string =>
    exported(
      name,
      names.flatMap((event) => [doc(eventRow(event)!.about), `${literal(event)}: ${typeName(event)}${part}`]),
    )
  const [ops, others] = [EVENT_NAMES.filter(isOpEvent), EVENT_NAMES.filter((name) => !isOpEvent(name))]
  return [
    table('EngineEventOf', others, 'Input'),
    table('EngineResultOf', others, 'Result'),
    table('OpEventOf', ops, 'Input'),
    table('OpValueOf', ops, 'Result'),
    table('CoreChunkOf', STREAMING_EVENTS, 'Chunk'),
  ]
}

function methods(printer: TypePrinter, aliases: Aliases): string {
  for (const name of METHOD_NAMES) {
    const [only, ...others] = Object.values(methodRow(name)!.takes ?? {})
    const type = only && others.length === 0 ? printer.type(z.nonoptional(only), 'argument') : ''
    if (type.startsWith('{')) aliases.add(`${typeName(name)}Args`, type, doc(`What \`$.${name}\` takes.`))
  }
  const nouns = [...byNoun(methodViews(printer), ({ name }) => name)].map(([noun, views]) => {
    const members = views.flatMap(({ name, about, signatures }) =>
      signatures.flatMap((it) => [doc(about), memberName(name) + it]),
    )
    return `readonly ${noun}: ${block(members)}`
  })
  return exported('CoreEngineInterface', nouns)
}

function drawing(printer: TypePrinter, aliases: Aliases): string[] {
  const names = Object.keys(ELEMENTS) as (keyof ElementTable)[]
  const pick = (some: readonly string[]): string => `Pick<ElementConstructors, ${unionOf(some.map(literal))}>`
  for (const name of names) {
    aliases.add(`${name}Props`, objectOf(constructorProps(name, printer)), doc(ELEMENTS[name].about))
    if (ELEMENTS[name].hover) aliases.add(`${name}HoverProps`, `NonNullable<${name}Props['hover']>`)
  }
  aliases.add('ClientElements', pick(CLIENT_ELEMENTS))
  return [
    exported(
      'ElementConstructors',
      names.flatMap((name) => [doc(ELEMENTS[name].about), `readonly ${name}: ElementConstructor<${name}Props>`]),
    ),
    doc('The elements of each surface, as `$.ui.resolve` gives them.'),
    exported(
      'Elements',
      SURFACES.map((surface) => `${surface}: ${pick(names.filter((name) => isDrawnOn(surface, name)))}`),
    ),
    doc('The props of each site, by its name.'),
    exported(
      'RenderPropsOf',
      Object.entries(SITE_PROPS).flatMap(([name, { about, props }]) => [
        doc(about),
        printer.member(name, z.object(props()), 'event'),
      ]),
    ),
  ]
}

function raising(event: string): string {
  if (event === 'tool.call' || event === 'tool.run') {
    return `<Tool extends string>(e: Mod.ToolCallArgs & { tool: Tool }): Promise<Mod.${event === 'tool.call' ? 'ToolCallResult<Tool>' : 'ToolRunResult'}>`
  }
  const row = eventRow(event)!
  const usual = Object.entries(shapeOf(row.input)).flatMap(([field, schema]) => (notesOf(schema).isUsual ? field : []))
  const optional = unionOf([...filledFields(row), ...usual].map(literal)) || 'never'
  const given = `Given<Mod.Args<'${event}'>, ${optional}>`
  const result = `Mod.EventResult<'${event}'>`
  const gives = row.streams ? `Mod.HookStream<Mod.Chunk<'${event}'>, ${result}>` : `Promise<${result}>`
  return `(e: ${given}): ${gives}`
}

function testApi(): string {
  const nouns = [...byNoun(eventsWith('isRaisable'), (name) => name)].map(([noun, names]) => {
    const members = names.flatMap((event) => [doc(eventRow(event)!.about), memberName(event) + raising(event)])
    return `readonly ${noun}: ${block(members)}`
  })
  return `declare module 'claude-code/testing' ${block(["import type * as Mod from 'claude-code'", exported('RaisedEvents', nouns)])}`
}

/** The declarations of `claude-code`, `claude-code/testing` and a realm's globals, as one file. */
export function declarations(): string {
  const byHand = [...shippedFiles('declarations').values()].join('\n')
  const printer = new TypePrinter({ spellsOutAbsent: true })
  const aliases = new Aliases(byHand)
  const tables = [...events(printer, aliases), methods(printer, aliases), ...drawing(printer, aliases)]
  for (const [name, type] of printer.named) aliases.add(name, type)
  const generated = `declare module 'claude-code' ${block([...aliases.lines, ...tables])}`
  return `${OWN_MARK}\n\n${generated}\n\n${testApi()}\n\n${byHand}`
}
