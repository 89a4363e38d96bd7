import { readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'

/** The build copies `files/` to the same place beside its bundles. */
const FILES = fileURLToPath(new URL('files', import.meta.url))

/** The texts in a folder of `files/`, by their paths in it. */
export function shippedFiles(folder: string): Map<string, string> {
  const root = join(FILES, folder)
  const paths = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
  return new Map(paths.sort().map((path) => [relative(root, path), readFileSync(path, 'utf8')]))
}
