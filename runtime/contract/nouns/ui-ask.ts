import * as z from 'zod'
import { fieldOf, isRecord } from '../../base/equal.js'
import { method } from '../rows/define.js'
import { noted } from '../rows/describe.js'
import { Refusal, type Fields } from '../rows/row.js'
import { nonBlank, nonEmpty, optionalFlag, optionalText, toolUseIdFor } from '../rows/shapes.js'

const HEADER_CHARS = 12

export function asks() {
  const labels = z.array(nonEmpty()).max(4, 'takes at most four options')
  const choice = z.object({ options: labels.default([]), header: optionalText(), multiSelect: optionalFlag() })
  return method({
    about:
      'Asks the person a question. It rejects if nobody answers. Hooks hear it as a call of the tool `AskUserQuestion`.',
    returns: z.string,
    event: 'tool.call',
    // A question is a tool call only in form.
    needsNoGrant: true,
    takes: {
      question: nonBlank(),
      choice: noted(
        z.preprocess((given) => (Array.isArray(given) ? { options: given } : (given ?? {})), choice),
        { description: () => z.union([labels, choice]).optional() },
      ),
    },
    pack: ({ question, choice: { options, header, multiSelect = false } }, caller) => {
      const padding = ['Yes', 'No'].filter((label) => !options.includes(label))
      const shown = [...options, ...padding].slice(0, Math.max(2, options.length))
      return {
        tool: 'AskUserQuestion',
        tool_use_id: toolUseIdFor(caller),
        questions: [
          {
            question,
            header: (header || 'Plugin').slice(0, HEADER_CHARS),
            options: shown.map((label) => ({ label, description: '' })),
            multiSelect,
          },
        ],
      }
    },
    unpack: (outcome, { args: [question] }) => answerTo(String(question), outcome),
  })
}

function answerTo(question: string, { result, deny, isError, text }: Fields): string {
  const answer = isRecord(result) && isRecord(result.answers) ? fieldOf(result.answers, question) : undefined
  if (typeof answer === 'string') return answer
  const cause = deny ?? (isError ? text : undefined)
  throw new Refusal(typeof cause === 'string' ? `no answer: ${cause}` : 'no answer: the question was dismissed')
}
