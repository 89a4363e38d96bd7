import * as z from 'zod'
import { event, type TypedRow } from '../rows/define.js'
import { usual } from '../rows/describe.js'
import type { Fields } from '../rows/row.js'
import { fields, onlyTrue, optionalText, record } from '../rows/shapes.js'

// The dialects send different fields and values under one name, so an event's own fields are all optional and its
// choices are plain strings.

const envelope = () => ({
  hook_event_name: z.string(),
  session_id: z.string(),
  transcript_path: z.string(),
  cwd: z.string(),
  scratchpad_dir: optionalText(),
  prompt_id: optionalText(),
  permission_mode: optionalText(),
  agent_id: optionalText(),
  agent_type: optionalText(),
  served_call: z.unknown().optional(),
  caller_session_id: optionalText(),
  effort: record(() => z.object({ level: z.string() })).optional(),
  model: optionalText(),
  context_window: record(() => z.object({ context_window_size: z.number() })).optional(),
})

const opinion = () => ({ block: optionalText(), preventContinuation: onlyTrue(), stopReason: optionalText() })

type Optional<Shape extends z.ZodRawShape> = { [Field in keyof Shape]?: z.output<Shape[Field]> }
type Output<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>
type ClassicRow<Own extends z.ZodRawShape, Answers extends z.ZodRawShape> = TypedRow<
  Output<ReturnType<typeof envelope>> & Optional<Own> & Fields,
  Output<ReturnType<typeof opinion>> & Optional<Answers>,
  'hook_event_name' | 'session_id' | 'transcript_path' | 'cwd'
>

/** A field that is not marked optional is one that Claude Code always sends. */
function mayBeLeftOut(own: z.ZodRawShape): z.ZodRawShape {
  const loosened = (field: z.ZodType): z.ZodType => (field instanceof z.ZodOptional ? field : usual(field))
  return Object.fromEntries(Object.entries(own).map(([name, field]) => [name, loosened(field as z.ZodType)]))
}

export function classic<Own extends z.ZodRawShape, Answers extends z.ZodRawShape = Record<never, never>>(
  name: string,
  own: Own,
  answers?: Answers,
  refuse?: (reason: string) => Fields,
): ClassicRow<Own, Answers> {
  const pinned = envelope()
  const decision = z.never('belongs to settings hooks; a mod answers { block: reason }')
  const row = event({
    input: z.looseObject({ ...pinned, ...mayBeLeftOut(own) }),
    pinned: Object.keys(pinned),
    result: fields({ ...z.object({ decision, ...answers }).partial().shape, ...opinion() }) as z.ZodType<Fields>,
    neutral: () => ({}),
    ...(refuse && { refuse }),
  })
  return {
    ...(row as Omit<typeof row, 'types'>),
    fill: (input, { sessionId, cwd }) => ({
      ...input,
      hook_event_name: name,
      session_id: input.session_id ?? sessionId,
      transcript_path: input.transcript_path ?? '',
      cwd: input.cwd ?? cwd,
    }),
  }
}
