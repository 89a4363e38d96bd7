import { defined } from '../../../runtime/base/data.js'
import { isSameData } from '../../../runtime/base/equal.js'
import type { PromptOptions } from '../../conversation/types.js'

export type PromptFile = NonNullable<PromptOptions['attachments']>[number]

/** Stands in a message of which nothing else is left, since providers take no empty one. */
export const NO_FILES = '[A plugin took out the files of this message.]'

/** The files of a prompt as mods see them, if it has any. Each gets a name of its own, so that a mod can take it out. */
export function describeFiles(
  files: readonly { mediaType?: string | undefined; filename?: string | undefined }[],
): PromptFile[] | undefined {
  const names = new Set<string>()
  const described = files.map(({ mediaType, filename: given }, index): PromptFile => {
    const type = (['image', 'audio'] as const).find((kind) => mediaType?.startsWith(`${kind}/`)) ?? 'document'
    let filename = given || `${type}-${index + 1}`
    while (names.has(filename)) filename = `${index + 1}-${filename}`
    names.add(filename)
    return defined({ type, mediaType, filename })
  })
  return described.length > 0 ? described : undefined
}

/** The places of the files that must not be sent. One that a mod describes otherwise is not what a guard has judged. */
export function removedFiles(described: PromptFile[] | undefined, kept: PromptFile[] | undefined): number[] {
  if (!described || !kept) return []
  return described.flatMap((file, index) => (kept.some((other) => isSameData(other, file)) ? [] : index))
}
