import * as fs from 'node:fs';
import * as path from 'node:path';
import { ROOT } from '../support/project';

export interface Block {
  language: string;
  /** The file that the block stands for, if it names one. */
  file?: string;
  text: string;
  /** The page's line on which the text starts. */
  line: number;
}

/** A page's fenced blocks, and its other lines with the blocks blanked out. */
export function parsePage(markdown: string) {
  const blocks: Block[] = [];
  const fence = /^( *)(`{3,})([^\n`]*)\n([^]*?)^ *\2`* *$/gm;
  const source = markdown.replaceAll('\r\n', '\n');
  const prose = source.replace(fence, (whole, indent, _ticks, info, body, offset) => {
    const text = body.replace(new RegExp(`^ {0,${indent.length}}`, 'gm'), '');
    const language = info.trim().split(' ')[0];
    const named = language === 'ts' ? /^\/\/ ([\w./-]+\.ts)\n/.exec(text) : undefined;
    const file = (/title="([^"]+)"/.exec(info) ?? named)?.[1];
    blocks.push({ language, file, text, line: source.slice(0, offset).split('\n').length + 1 });
    return whole.replace(/[^\n]/g, '');
  });
  return { blocks, prose };
}

export const readPage = (page: string) => parsePage(fs.readFileSync(path.join(ROOT, page), 'utf8'));

/** The manual's pages, by their paths in the repository. */
export const PAGES = [
  ...fs.readdirSync(ROOT).filter((name) => ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md'].includes(name)),
  ...['docs', 'docs/guides'].flatMap((folder) =>
    fs.readdirSync(path.join(ROOT, folder)).flatMap((name) => (name.endsWith('.md') ? `${folder}/${name}` : [])),
  ),
];
