import * as fs from 'node:fs';
import * as path from 'node:path';
import { ROOT } from '../support/project';
import { PAGES, parsePage, readPage } from './pages';

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page) {
  const counts = new Map();
  return [...readPage(page).prose.matchAll(/^#+ (.+)$/gm)].map(([, heading]) => {
    const slug = heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    const count = counts.get(slug) ?? 0;
    counts.set(slug, count + 1);
    return count ? `${slug}-${count}` : slug;
  });
}

function brokenLinks(page, prose) {
  const links = prose
    .replace(/`[^`\n]*`/g, '')
    .matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: (\S+)|(?:src|href)="([^"]+)"/gm);
  return [...links]
    .map(([, inline, defined, html]) => inline ?? defined ?? html)
    .filter((link) => {
      if (/^[a-z]+:/.test(link)) return false;
      const [file, anchor] = link.split('#');
      const target = file ? path.join(path.dirname(page), decodeURIComponent(file)) : page;
      if (target.startsWith('..') || !fs.existsSync(path.join(ROOT, target))) return true;
      return anchor !== undefined && target.endsWith('.md') && !anchorsOf(target).includes(anchor);
    });
}

test.each(PAGES)('the relative links of %s resolve', (page) => {
  expect(brokenLinks(page, readPage(page).prose)).toEqual([]);
});

test('a missing file and a missing anchor are noticed', () => {
  const { prose } = parsePage('[a](gone.md) [b](checks.md#gone) [c](checks.md#suppressing) `[d](code.md)`');
  expect(brokenLinks('docs/any.md', prose)).toEqual(['gone.md', 'checks.md#gone']);
});
