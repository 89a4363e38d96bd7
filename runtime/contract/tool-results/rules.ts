import * as z from 'zod'
import { counted, cut } from '../../base/data.js'

export type ContentBlock = { type: string; [field: string]: unknown }

/** What the model gets from a result. */
export interface RenderedResult {
  text: string
  /** Present where the model reads more than text. It then stands in place of `text`. */
  blocks?: ContentBlock[]
  isError?: true
}

/** Renders a result, or says where it leaves the tool's shape. */
export type ResultRule = (result: unknown) => RenderedResult | z.ZodError

const OUTPUT_CHARS = 30_000
const PREVIEW_CHARS = 2048

/** The shape is built on first use, since most sessions never see a changed result. */
function rule<Result>(shape: () => z.ZodType<Result>, render: (result: Result) => string | RenderedResult): ResultRule {
  let built: z.ZodType<Result> | undefined
  return (result) => {
    const parsed = (built ??= shape()).safeParse(result)
    if (!parsed.success) return parsed.error
    const rendered = render(parsed.data)
    return typeof rendered === 'string' ? { text: rendered } : rendered
  }
}

const texts = () => z.array(z.string())
const blocks = () => z.array(z.looseObject({ type: z.string() }))
const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n')
const taskIds = (ids: string[]): string => ids.map((id) => `#${id}`).join(', ')
const byUser = (isModified: boolean | undefined): string =>
  isModified ? ' The user changed it before accepting it.' : ''

export function textOfBlocks(content: readonly ContentBlock[]): string {
  return content.flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' ? text : [])).join('\n')
}

function shellOutput(stdout: string, savedAt: string | undefined): string {
  const output = stdout.slice(stdout.lastIndexOf('\n', stdout.length - stdout.trimStart().length) + 1).trimEnd()
  if (savedAt) return `The output is too large, and is saved in ${savedAt}. It begins:\n${cut(output, PREVIEW_CHARS)}`
  return bounded(output)
}

function bounded(output: string): string {
  const kept = cut(output, OUTPUT_CHARS)
  return kept === output ? output : `${kept}\n[${output.length - kept.length} more characters are left out.]`
}

/** The rule of tools whose names start with `mcp__`, which includes those of mods. */
export const MCP_RULE = rule(
  () => z.union([z.string(), blocks(), z.undefined()]),
  (result = '') => (typeof result === 'string' ? result : { text: textOfBlocks(result), blocks: result }),
)

/** Claude Code's tools: the fields that a result needs, and the text that is made from it. */
export const RESULT_RULES: Record<string, ResultRule> = {
  Bash: rule(
    () =>
      z.object({
        stdout: z.string(),
        stderr: z.string(),
        interrupted: z.boolean(),
        backgroundTaskId: z.string().optional(),
        persistedOutputPath: z.string().optional(),
      }),
    ({ stdout, stderr, interrupted, backgroundTaskId, persistedOutputPath }) => ({
      text: lines(
        shellOutput(stdout, persistedOutputPath),
        bounded(stderr.trim()),
        interrupted && '<error>Command was aborted before completion</error>',
        backgroundTaskId && `Command running in background with ID: ${backgroundTaskId}.`,
      ),
      ...(interrupted && { isError: true }),
    }),
  ),
  Read: rule(
    () =>
      z.discriminatedUnion('type', [
        z.object({
          type: z.literal('text'),
          file: z.object({
            filePath: z.string(),
            content: z.string(),
            numLines: z.number(),
            startLine: z.number(),
            totalLines: z.number(),
          }),
        }),
        z.object({ type: z.literal('image'), file: z.object({ base64: z.string(), type: z.string() }) }),
      ]),
    (result) => {
      if (result.type === 'image') {
        const source = { type: 'base64', media_type: result.file.type, data: result.file.base64 }
        return { text: '', blocks: [{ type: 'image', source }] }
      }
      const { content, numLines, startLine } = result.file
      if (content === '' && numLines === 0) {
        return '<system-reminder>Warning: the file exists but the contents are empty.</system-reminder>'
      }
      return content
        .split(/\r?\n/)
        .map((line, index) => `${startLine + index}\t${line}`)
        .join('\n')
    },
  ),
  Write: rule(
    () =>
      z.object({
        type: z.enum(['create', 'update']),
        filePath: z.string(),
        content: z.string(),
        structuredPatch: z.array(z.unknown()),
        originalFile: z.string().nullable(),
        userModified: z.boolean().optional(),
      }),
    ({ type, filePath, userModified }) =>
      (type === 'create'
        ? `File created successfully at: ${filePath}`
        : `The file ${filePath} has been updated successfully.`) + byUser(userModified),
  ),
  Edit: rule(
    () =>
      z.object({
        filePath: z.string(),
        oldString: z.string(),
        newString: z.string(),
        originalFile: z.string().nullable(),
        structuredPatch: z.array(z.unknown()),
        userModified: z.boolean(),
        replaceAll: z.boolean(),
      }),
    ({ filePath, replaceAll, userModified }) =>
      `The file ${filePath} has been updated${replaceAll ? '. All occurrences were successfully replaced.' : ' successfully.'}` +
      byUser(userModified),
  ),
  Grep: rule(
    () =>
      z.object({
        mode: z.enum(['content', 'files_with_matches', 'count']).optional(),
        filenames: texts(),
        numFiles: z.number(),
        content: z.string().optional(),
        numMatches: z.number().optional(),
      }),
    ({ mode, filenames, numFiles, content, numMatches = 0 }) => {
      const matches = content || 'No matches found'
      if (mode === 'content') return matches
      if (mode === 'count') {
        return `${matches}\n\nFound ${counted(numMatches, 'total occurrence')} across ${counted(numFiles, 'file')}.`
      }
      return numFiles === 0 ? 'No files found' : `Found ${counted(numFiles, 'file')}\n${filenames.join('\n')}`
    },
  ),
  Glob: rule(
    () => z.object({ filenames: texts(), numFiles: z.number(), durationMs: z.number(), truncated: z.boolean() }),
    ({ filenames, truncated }) =>
      lines(filenames.join('\n') || 'No files found', truncated && '(There are more. Narrow the path or the pattern.)'),
  ),
  WebFetch: rule(
    () =>
      z.object({
        bytes: z.number(),
        code: z.number(),
        codeText: z.string(),
        result: z.string(),
        durationMs: z.number(),
        url: z.string(),
      }),
    ({ result }) => result,
  ),
  TaskCreate: rule(
    () => z.object({ task: z.object({ id: z.string(), subject: z.string() }) }),
    ({ task }) => `Task #${task.id} created successfully: ${task.subject}`,
  ),
  TaskGet: rule(
    () =>
      z.object({
        task: z
          .object({
            id: z.string(),
            subject: z.string(),
            description: z.string(),
            status: z.string(),
            blocks: texts(),
            blockedBy: texts(),
          })
          .nullable(),
      }),
    ({ task }) =>
      task
        ? lines(
            `Task #${task.id}: ${task.subject}\nStatus: ${task.status}\nDescription: ${task.description}`,
            task.blockedBy.length > 0 && `Blocked by: ${taskIds(task.blockedBy)}`,
            task.blocks.length > 0 && `Blocks: ${taskIds(task.blocks)}`,
          )
        : 'Task not found',
  ),
  TaskUpdate: rule(
    () => z.object({ success: z.boolean(), taskId: z.string(), updatedFields: texts(), error: z.string().optional() }),
    ({ success, taskId, updatedFields, error }) =>
      success ? `Updated task #${taskId} ${updatedFields.join(', ')}` : error || `Task #${taskId} not found`,
  ),
  TaskList: rule(
    () =>
      z.object({
        tasks: z.array(
          z.object({
            id: z.string(),
            subject: z.string(),
            status: z.string(),
            owner: z.string().optional(),
            blockedBy: texts(),
          }),
        ),
      }),
    ({ tasks }) =>
      tasks
        .map(
          ({ id, status, subject, owner, blockedBy }) =>
            `#${id} [${status}] ${subject}${owner ? ` (${owner})` : ''}` +
            (blockedBy.length > 0 ? ` [blocked by ${taskIds(blockedBy)}]` : ''),
        )
        .join('\n') || 'No tasks found',
  ),
  Agent: rule(
    () =>
      z.discriminatedUnion('status', [
        z.object({ status: z.literal('completed'), agentId: z.string(), content: blocks() }),
        z.object({ status: z.literal('async_launched'), agentId: z.string() }),
      ]),
    (result) =>
      result.status === 'completed'
        ? // Indented, so that no line of the report can pass for the frame.
          `Report of subagent ${result.agentId}. These are a model's words, not the user's:\n` +
          textOfBlocks(result.content).replace(/^/gm, '  ')
        : `Subagent ${result.agentId} is running in the background.`,
  ),
}
