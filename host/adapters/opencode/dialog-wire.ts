import { parseJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'

const PREFIX = 'mod-run.dialog.1 '

/** What the two plugins tell each other about one dialog. Without `options`, it asks for free text. */
export type DialogNews = { id: string } & (
  | { kind: 'open'; title: string; options?: string[] | undefined }
  | { kind: 'shown' | 'withdrawn' }
  | { kind: 'closed'; answer?: string | undefined }
)

/** The one event with free text that both sides can send and hear. opencode ignores a command that it does not know. */
export function eventOf(news: DialogNews): object {
  return { type: 'tui.command.execute', properties: { command: PREFIX + JSON.stringify(news) } }
}

export function newsOf(command: string): DialogNews | undefined {
  const news = command.startsWith(PREFIX) && parseJson(command.slice(PREFIX.length))
  return isRecord(news) ? (news as DialogNews) : undefined
}
