import { safeText } from '../../../runtime/base/text.js'
import type { Abortable, Question } from '../../conversation/types.js'

const OTHER = 'Something else…'
const DONE = 'Done'

/** An agent's two simplest dialogs. Each gives nothing when it is dismissed. */
export interface Dialogs {
  select(title: string, options: string[], how: Abortable): Promise<string | undefined>
  input(title: string, placeholder: undefined, how: Abortable): Promise<string | undefined>
}

/** Puts a question of any kind through them. */
export async function ask(ui: Dialogs, asked: Question, signal: AbortSignal): Promise<string | undefined> {
  const { header, options, multiSelect, isPermission } = asked
  const title = safeText(header ? `${header}: ${asked.question}` : asked.question)
  const picked = new Set<string>()
  for (;;) {
    const labels = options.map((option, index) => {
      const mark = multiSelect ? `[${picked.has(option) ? 'x' : ' '}]` : `${index + 1}.`
      return `${mark} ${safeText(option).replace(/\s+/g, ' ')}`
    })
    const more = isPermission ? [] : multiSelect ? [OTHER, DONE] : [OTHER]
    const choice = await ui.select(title, [...labels, ...more], { signal })
    if (choice === undefined) return undefined
    if (choice === DONE) return [...picked].join(', ')
    const option = choice === OTHER ? await ui.input(title, undefined, { signal }) : options[labels.indexOf(choice)]
    if (option && !multiSelect) return option
    if (option && !picked.delete(option)) picked.add(option)
  }
}
