import * as z from 'zod'
import { isRecord } from '../../base/equal.js'
import { type AnswerContext, type EventRow, Refusal } from '../rows/row.js'
import { typed } from '../rows/shapes.js'
import { refuse } from './checks.js'
import { checkRewrite, listOf } from './site-rules.js'
import { stampTree } from './stamp.js'
import type { RenderInput, UiElement, UiNode } from './tree.js'
import { treeSchema } from './typed-tree.js'
import { validateTree } from './validate.js'

/** A hook's tree breaks a rule of its site. The host then draws the site itself. */
export class TreeRefusal extends Refusal {}

export function renderRow(): EventRow<z.ZodType<RenderInput>, z.ZodType<UiElement>> {
  const viewport = z.looseObject({ columns: z.number(), rows: z.number(), isFullscreen: z.boolean().optional() })
  return {
    input: z.looseObject({
      surface: z.string(),
      component: z.string(),
      requestId: z.string(),
      props: z.looseObject({}),
      viewport: viewport.optional(),
      plugin: z.string().optional(),
    }),
    pinned: { except: ['props'] },
    rewrite(given, received) {
      checkRewrite(received.component, given.props, received.props ?? {})
      return given
    },
    // Whether a tree is valid depends on the site, so `settle` checks all of it.
    result: typed(treeSchema),
    settle,
    refusesFunctions: true,
    fill: (input) => ({ surface: 'terminal', requestId: input.component, props: {}, ...input }),
    neutral: () => ({ type: 'engine', ref: 1 }),
  }
}

function settle(answer: unknown, { input, plugin, below }: AnswerContext<RenderInput, UiElement>): UiElement {
  if (!isRecord(answer) || typeof answer.type !== 'string') refuse('returned something that is not a tree element')
  try {
    validateTree(answer, input)
  } catch (error) {
    if (error instanceof Refusal) throw new TreeRefusal(`returned a tree ${input.component} refuses: ${error.message}`)
    throw error
  }
  return stampTree(answer, plugin, [...below, ...rowsShown(input)])
}

/** The band's list shows its hooks the other plugins' trees, which they may then lay out themselves. */
function rowsShown({ component, props }: RenderInput): UiNode[] {
  if (component !== 'AbovePromptList') return []
  return listOf(props?.rows).flatMap((row) => (isRecord(row) && row.tree ? [row.tree as UiNode] : []))
}
