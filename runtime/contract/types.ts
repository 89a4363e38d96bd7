import type { EventTable } from './table.js'

export type EventName = keyof EventTable

type TypesOf<Name extends EventName> = NonNullable<ReturnType<EventTable[Name]['build']>['types']>

// `Omit` would lose the named fields of an event that also takes fields of any name, such as a tool's arguments.
type WithOptional<Input, Keys> = { [Key in keyof Input as Key extends Keys ? never : Key]: Input[Key] } & {
  [Key in keyof Input as Key extends Keys ? Key : never]?: Input[Key]
}

/** The event as hooks and cores see it. */
export type EventPayload<Name extends EventName> = TypesOf<Name>['input']

/** The event as a host dispatches it: the fields that have defaults may be left out. */
export type EventInput<Name extends EventName> = Name extends EventName
  ? WithOptional<EventPayload<Name>, TypesOf<Name>['filled']>
  : never

export type EventResult<Name extends EventName> = TypesOf<Name>['result']

/** What a handler of an op returns, and what the mod's call resolves to. */
export type OpValue<Name extends EventName> = Extract<EventResult<Name>, { value: unknown }>['value']

/** A piece of a streaming event. */
export type EventChunk<Name extends EventName> = TypesOf<Name>['chunk']
