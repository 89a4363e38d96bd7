import * as z from 'zod'
import { ModError } from '../../base/errors.js'
import { describeIssues } from '../rows/issues.js'
import type { Acts } from './drawing.js'

const flag = () => z.boolean().optional()
const cells = () => z.int().nonnegative()
const element = () => ({ key: z.string(), ...client(), handle: z.number().optional() })
const client = () => ({ in: z.string().optional(), plugin: z.string().optional() })
const point = () => ({ x: z.number(), y: z.number() })
const area = () =>
  z.object({ ...point(), columns: cells(), rows: cells(), kind: z.enum(['interface', 'conversation']) })

const SCHEMAS: Record<keyof Acts, () => z.ZodType> = {
  press: () => z.object({ ...element(), link: z.object({ href: z.string() }).optional() }),
  input: () => z.object({ ...element(), text: z.string(), kind: z.enum(['change', 'submit']).optional() }),
  select: () => z.object({ ...element(), value: z.string() }),
  redraw: () =>
    z.object({
      props: z.looseObject({}).optional(),
      viewport: z.object({ columns: z.number(), rows: z.number(), isFullscreen: flag() }).optional(),
    }),
  key: () => z.object({ ...client(), key: z.string().min(1), ctrl: flag(), shift: flag(), meta: flag() }),
  pointer: () =>
    z.object({
      ...client(),
      type: z.enum(['down', 'move', 'up', 'enter', 'leave']),
      ...point(),
      fine: z.object(point()).optional(),
      button: z.enum(['left', 'middle', 'right']).optional(),
      shift: flag(),
      alt: flag(),
      ctrl: flag(),
    }),
  resize: () =>
    z.object({
      ...client(),
      columns: cells().optional(),
      rows: cells().optional(),
      beneath: z.array(area()).optional(),
    }),
  setWindow: () => z.object({ isWindowFocused: flag(), isMotionReduced: flag() }),
}

const built: Partial<Record<keyof Acts, z.ZodType>> = {}

/** Returns the argument of an act with only the fields that it takes and that were given. */
export function checkAct<Act extends keyof Acts>(act: Act, argument: unknown): Acts[Act] {
  const { data, error } = (built[act] ??= SCHEMAS[act]()).safeParse(argument)
  if (error)
    throw new ModError('EVENT_INVALID', {
      message: `The argument of ${act} does not fit: ${describeIssues(error.issues)}`,
    })
  return Object.fromEntries(Object.entries(data as object).filter(([, value]) => value !== undefined)) as Acts[Act]
}
