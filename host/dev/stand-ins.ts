import type { Agent, Question } from '../conversation/types.js'
import { dataText } from '../terminal/reports.js'
import type { Terminal } from '../terminal/terminal.js'
import type { Inbox } from './inbox.js'
import { readOutput } from './typed-line.js'

export const INDENT = '  '

/** The author answers for the person, for the model, and for the tools that mods call. */
export function standIns(inbox: Inbox, out: Terminal): Pick<Agent, 'ask' | 'complete' | 'runTool'> {
  async function put(label: string, text: string, notes: string[], signal: AbortSignal): Promise<string | undefined> {
    let isShown = false
    const line = await inbox.answer(() => {
      isShown = true
      out.line(INDENT, ['yellow', `${label} `], text)
      for (const note of notes) out.line(INDENT + INDENT, note)
    }, signal)
    if (isShown) out.line(INDENT, ['yellow', '? '], line ?? ['dim', signal.aborted ? 'withdrawn' : 'no answer'])
    return line?.trim()
  }

  return {
    async ask(question, { signal }) {
      const { header, options, multiSelect, isPermission } = question
      const own = isPermission ? '' : ' or your own answer'
      const how = `Type ${multiSelect ? 'numbers with commas' : 'a number'}${own}. An empty line dismisses it.`
      const notes = [...options.map((label, index) => `${index + 1}. ${label}`), how]
      const typed = await put('asks', [header, question.question].filter(Boolean).join(': '), notes, signal)
      return typed ? chosen(typed, question) : undefined
    },
    async complete({ model, system, prompt }, { signal }) {
      const text = [system, prompt].filter(Boolean).join('\n')
      return (await put(`asks the model ${model}`, text, ["Type the model's answer."], signal)) ?? ''
    },
    async runTool({ tool, input }, { signal }) {
      const note = 'It does not run. Type what it returns, or "=>!" and what it fails with.'
      const typed = await put(`a mod calls ${tool}`, dataText(out, input), [note], signal)
      if (typed === undefined) return { text: 'The call was not answered.', isError: true }
      return readOutput(typed.replace(/^=>!?\s*/, ''), typed.startsWith('=>!'))
    },
  }
}

/** A label wins over a number, since labels may be numbers. */
function chosen(typed: string, { options, multiSelect }: Question): string {
  const labels = (multiSelect ? typed.split(/\s*,\s*/) : [typed]).map(
    (part) =>
      options.find((label) => label.toLowerCase() === part.toLowerCase()) ??
      (/^\d+$/.test(part) ? options[Number(part) - 1] : undefined),
  )
  return labels.includes(undefined) ? typed : labels.join(', ')
}
