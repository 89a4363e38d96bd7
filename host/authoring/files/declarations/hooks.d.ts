declare module 'claude-code' {
  /** The function that a hooks module exports as `register`. */
  export type Register = (on: On, options: PluginOptions) => unknown
  export type HooksModule = { register: Register }

  /** The values of the manifest's `userConfig`. */
  export type PluginOptions = Readonly<Record<string, string | number | boolean | readonly string[]>>

  /** Adds a hook to an event, to `noun.*`, to `*`, or to all but `!name`. The first one added is the outermost. */
  export interface On {
    /** Adds a hook that runs for every event of this name or pattern. */
    <Name extends Pattern>(event: Name, hook: NoInfer<HookFor<Name>>): Registration<Name>
    /** Adds a hook that runs only if the event has the matcher's fields. A list or a RegExp fits several values. */
    <Name extends Pattern, const Wanted extends Matcher<Args<Selected<Name>>>>(
      event: Name,
      matcher: Wanted,
      hook: NoInfer<MatchedHook<Name, Wanted>>,
    ): Registration<Name, MatchedEvent<Name, Wanted>>
  }

  export interface Registration<Name extends Pattern = EventName, Event = Args<Selected<Name>>> {
    /** Answers in place of a hook that threw or ran out of time. Without it the hook is skipped, and a guard is open. */
    catch(handler: CatchHandler<Name, Event>): void
  }

  /** `$`, a mod's only way to the world. Add a noun of your own here; its methods become events too. */
  export interface EngineInterface extends CoreEngineInterface {}

  /** Read-only at every depth, as a hook gets its event. */
  export type Frozen<Value> = Value extends string | number | boolean | ((...args: never[]) => unknown)
    ? Value
    : Value extends object
      ? { readonly [Key in keyof Value]: Frozen<Value[Key]> }
      : Value

  type OwnNoun = Exclude<keyof EngineInterface, keyof CoreEngineInterface> & string
  type CallOf<Name, Method> = Method extends (...args: infer Given) => infer Made
    ? { name: Name; input: Given extends [] ? {} : Given[0]; made: Made }
    : never
  type CallsOf<Noun extends string, Methods> = {
    [Name in keyof Methods & string]: CallOf<`${Noun}.${Name}`, Methods[Name]>
  }[keyof Methods & string]
  type NounCall = { [Noun in OwnNoun]: CallsOf<Noun, EngineInterface[Noun]> }[OwnNoun]
  type EndOf<Made> = Made extends AsyncGenerator<unknown, infer End> ? End : Awaited<Made>

  export type NounEventOf = { [Call in NounCall as Call['name']]: Call['input'] }
  type ValueOf = OpValueOf & { [Call in NounCall as Call['name']]: EndOf<Call['made']> }
  export type ChunkOf = CoreChunkOf & {
    [
      Call in NounCall as Call['made'] extends AsyncIterable<unknown> ? Call['name'] : never
    ]: Call['made'] extends AsyncIterable<infer Piece> ? Piece : never
  }

  /** What a hook on a method of `$` answers: the value of the call, or the reason with which it rejects. */
  export type OpResult<Value> = { value: Value; deny?: undefined } | { deny: string; value?: undefined }

  /** Each event's input, by its name. */
  export type EventOf = EngineEventOf & OpEventOf & NounEventOf
  /** Each event's result, by its name. */
  export type ResultOf = EngineResultOf & { [Name in keyof ValueOf]: OpResult<ValueOf[Name]> }
  export type EventName = keyof EventOf & string
  export type OpEventName = keyof OpEventOf
  export type StreamingEventName = keyof ChunkOf & EventName
  export type Events = { [Name in EventName]: Hook<Name> }

  export type Args<Name extends EventName = EventName> = EventOf[Name]
  export type EventResult<Name extends EventName = EventName> = ResultOf[Name & keyof ResultOf]
  export type OpEventResult<Name extends OpEventName = OpEventName> = EventResult<Name>
  export type Chunk<Name extends EventName = StreamingEventName> = ChunkOf[Name & keyof ChunkOf]

  export type Namespace<Name = EventName> = Name extends `${infer Noun}.${string}` ? Noun : never
  export type Glob = '*' | `${Namespace}.*`
  export type Pattern = EventName | Glob | `!${EventName | Exclude<Glob, '*'>}`

  type Covered<Given> = Given extends `${infer Start}*` ? Extract<EventName, `${Start}${string}`> : Given & EventName
  /** The events that a pattern stands for. */
  export type Selected<Given extends Pattern> = Given extends `!${infer Others}`
    ? Exclude<EventName, Covered<Others>>
    : Covered<Given>

  type Named<Event> = { [Key in keyof Event as string extends Key ? never : Key]: Event[Key] }
  type KeysOf<Event> = Event extends unknown ? keyof Named<Event> : never
  type FieldOf<Event, Key> = Event extends unknown ? Named<Event>[Key & keyof Named<Event>] : never
  type Item<Value> = Value extends readonly (infer Entry)[] ? Entry : Value
  type Choice<Value> =
    | RegExp
    | Exclude<Value, object | undefined>
    | ([Extract<Value, object>] extends [never] ? never : Matcher<Extract<Value, object>>)
  type Choices<Value> = unknown extends Value ? unknown : Choice<Value> | readonly Choice<Value>[]

  /** The fields that an event must have for a hook to run. */
  export type Matcher<Event> = {
    readonly [Key in KeysOf<Event>]?: Choices<Item<FieldOf<Event, Key>>>
  } & OtherFields<Event>
  /** An MCP tool's arguments may have any name. */
  type OtherFields<Event> = string extends AnyKey<Event> ? { readonly [field: string]: unknown } : unknown
  type AnyKey<Event> = Event extends unknown ? keyof Event : never

  type Fitting<Value, Wanted> = unknown extends Value
    ? Value
    : Wanted extends readonly (infer One)[]
      ? Fitting<Value, One>
      : Wanted extends RegExp | '*'
        ? Exclude<Value, undefined>
        : Value extends readonly unknown[]
          ? Value
          : Wanted extends object
            ? Narrowed<Extract<Value, object>, Wanted>
            : Wanted extends Value
              ? Wanted
              : Extract<Value, Wanted>
  type Misses<Event, Wanted> = {
    [Key in keyof Wanted]-?: Key extends keyof Event
      ? [Fitting<Event[Key], Wanted[Key]>] extends [never]
        ? Key
        : never
      : Key
  }[keyof Wanted]

  /** What is left of an event once a matcher has held. */
  export type Narrowed<Event, Wanted> = Event extends unknown
    ? [Misses<Event, Wanted>] extends [never]
      ? { [Key in keyof Event]: Key extends keyof Wanted ? Fitting<Event[Key], Wanted[Key]> : Event[Key] }
      : never
    : never

  type ResultFor<Name extends EventName, Event> = Name extends 'tool.call'
    ? ToolCallResult<Event['tool' & keyof Event] & string>
    : EventResult<Name>

  /** A hook may hand back parts of its frozen event. A test's stub need not make up the value of a `register`. */
  type Answer<Name extends EventName> = Name extends 'engine.create'
    ? Partial<EngineInterface> & object
    : Name extends 'ui.render'
      ? RenderElement
      : Frozen<EventResult<Name>> | (Name extends OpEventName & `${string}.register` ? { value: undefined } : never)

  export type MatchedEvent<Name extends Pattern, Wanted> = Narrowed<Args<Selected<Name>>, Wanted>
  export type MatchedResult<Name extends Pattern, Wanted> = ResultFor<Selected<Name>, MatchedEvent<Name, Wanted>>

  type Handler<Name extends Pattern, Event, More, Silence> = [Name] extends [StreamingEventName]
    ? (
        $: EngineInterface,
        e: Frozen<Event>,
        next: StreamNext<Name> & More,
      ) => AsyncGenerator<Frozen<Chunk<Name>>, Answer<Name> | void>
    : (
        $: EngineInterface,
        e: Frozen<Event>,
        next: Next<Selected<Name>, Args<Selected<Name>>, ResultFor<Selected<Name>, Event>> & More,
      ) => Answer<Selected<Name>> | Silence | Promise<Answer<Selected<Name>> | Silence>

  /** Passes the event on with `next`, changed or not, or answers by itself. On a streaming event it is a generator. */
  export type Hook<Name extends EventName = EventName> = HookFor<Name>
  export type HookOf<Name extends EventName> = HookFor<Name>
  export type StreamHook<Name extends StreamingEventName> = HookFor<Name>
  export type HookFor<Name extends Pattern> = Handler<Name, Args<Selected<Name>>, unknown, never>
  export type MatchedHook<Name extends Pattern, Wanted> = Handler<Name, MatchedEvent<Name, Wanted>, unknown, never>
  export type AnyEventHook = HookFor<'*'>

  /** Returning nothing skips the hook, or keeps the result of its `next`. */
  export type CatchHandler<Name extends Pattern = EventName, Event = Args<Selected<Name>>> = Handler<
    Name,
    Event,
    Caught,
    void
  >

  export type HookFailure = { readonly kind: 'throw' | 'timeout'; readonly message?: string; readonly budget: number }
  export interface Caught {
    /** Why the hook failed. */
    readonly error: HookFailure
    /** Whether the hook had called `next`. If so, `next` gives that result again and runs nothing. */
    readonly called: boolean
  }

  export type Tier = Origin['tier']
  export type TargetTier = Exclude<Tier, 'prepend'>
  export type NextOrigin = Readonly<Origin & { pluginId?: string; agentId?: string; tool_use_id?: string }>
  export type NextBudget = { readonly ms: number; readonly remainingMs: number }
  export type TraceOutcome = 'returned' | 'passed' | 'skipped' | 'kept' | 'expired' | 'caught' | 'rejected'
  export type TraceEntry<Name = EventName, Event = unknown, Result = unknown> = Readonly<
    Origin & {
      index: number
      event: Name
      outcome: TraceOutcome
      reason?: string
      ms: number
      chunks?: number
      received: Event
      returned: Result | undefined
    }
  >

  interface NextFacts<Name, Event, Result> {
    /** Aborts when nobody waits for this hook any more. */
    readonly signal: AbortSignal
    /** The event's name. */
    readonly event: Name
    /** Who raised the event. The host is `engine`. */
    readonly origin: NextOrigin
    /** The hook's own time. It stands still during `next` and during calls on `$`. */
    readonly budget: NextBudget
    /** What the hooks beneath did in the latest call of `next`, nearest first. */
    readonly trace: readonly TraceEntry<Name, Event, Result>[]
    /** Whether the event fits a name or pattern. */
    is<Given extends Pattern>(pattern: Given, e: unknown): e is Frozen<Args<Selected<Given>>>
  }

  export interface Next<
    Name extends EventName = EventName,
    Event = Args<Name>,
    Result = EventResult<Name>,
  > extends NextFacts<Name, Event, Result> {
    /** Runs the rest of the chain, and then the host. Each call runs them again. */
    (e: Frozen<Event>): Promise<Result>
    /** Goes on at a tier further in. Only for mods of the `prepend` and `append` tiers. */
    to(e: Frozen<Event>, tier: TargetTier): Promise<Result>
  }

  /** Chunks, and then a result: that of `yield*`, and of `result`. */
  export type HookStream<Piece, Result> = AsyncGenerator<Piece, Result> & { readonly result: Promise<Result> }

  export interface StreamNext<Name extends EventName = StreamingEventName> extends NextFacts<
    Name,
    Args<Name>,
    EventResult<Name>
  > {
    /** Opens the stream from the rest of the chain. */
    (e: Frozen<Args<Name>>): HookStream<Chunk<Name>, EventResult<Name>>
    to(e: Frozen<Args<Name>>, tier: TargetTier): HookStream<Chunk<Name>, EventResult<Name>>
  }

  export type Timer = { cancel(): void }
  export type Abortable = { signal?: AbortSignal }
  /** Takes back what was registered. */
  export type Registered = { dispose(): Promise<void> }

  export type EngineCreateResult = EngineInterface

  /** Where a prompt, a command, a message or a change came from. */
  export type PromptOrigin =
    | { kind: 'plugin'; name: string; asUser?: true; event?: string }
    | { kind: 'channel'; server: string }
    | { kind: 'model'; model?: string }
    | { kind: 'tool'; tool: string }
    | { kind: 'hook'; event: string }
    | { kind: 'peer' | 'coordinator'; plugin?: string; teammate?: string; isVerified?: boolean }
    | {
        kind:
          | 'composer'
          | 'person'
          | 'engine'
          | 'sdk'
          | 'bridge'
          | 'app'
          | 'suggestion'
          | 'history'
          | 'clear'
          | 'undo'
          | 'unload'
          | 'task-notification'
          | 'scheduled-trigger'
          | 'peer-send-message'
          | 'projects-relay'
          | 'observer'
          | 'observer-activity'
          | 'auto-continuation'
          | 'slack-ping'
          | 'unclassified'
      }

  export type JsonValue =
    | string
    | number
    | boolean
    | null
    | readonly JsonValue[]
    | { readonly [key: string]: JsonValue }

  /** What fills the context window, by category. */
  export type SessionContextBreakdown = {
    categories: ContextCategory[]
    totalTokens: number
    maxTokens: number
    rawMaxTokens: number
    percentage: number
    model: string
    isAutoCompactEnabled: boolean
    autoCompactThreshold?: number
    autocompactSource: string
    gridRows: {
      color: string
      isFilled: boolean
      categoryName: string
      tokens: number
      percentage: number
      squareFullness: number
    }[][]
    memoryFiles: { path: string; type: string; tokens: number }[]
    mcpTools: { name: string; serverName: string; tokens: number; isLoaded?: boolean }[]
    agents: { agentType: string; source: string; tokens: number }[]
    slashCommands?: { totalCommands: number; includedCommands: number; tokens: number }
    skills?: {
      totalSkills: number
      includedSkills: number
      tokens: number
      skillFrontmatter: { name: string; source: string; tokens: number }[]
    }
    apiUsage: ModelUsage | null
  }
  export type ContextCategory = {
    name: string
    tokens: number
    color: string
    isDeferred: boolean
    kind: 'used' | 'free' | 'buffer' | 'deferred'
  }
}
