// The elements whose libraries are large. `paint` loads this file only for a tree that holds one.
export { codeFlow as Code } from './code.js'
export { markdownFlow as Markdown } from './markdown.js'
