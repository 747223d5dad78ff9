import type { Construct } from 'constructs';
import { problem } from '../core/problems';
import type { HookSettings } from '../hooks/settings';
import type { Manifest } from '../k8s/types';
import type { Component } from './component';

/** Adds a hook's account and roles to a construct. They may lie in two namespaces. */
export function addRights(component: Component, rights: readonly Manifest[]): void {
  for (const manifest of rights) component._resource(`${manifest.kind}.${manifest.metadata.name}`, manifest);
}

/** A `timeoutSeconds` prop, or its default. */
export function timeoutOf(scope: Construct, given: number | null | undefined, otherwise: number): number {
  if (given === undefined || given === null) return otherwise;
  // Kubernetes keeps a deadline in 32 bits.
  if (Number.isInteger(given) && given > 0 && given <= 1e9) return given;
  problem(
    scope,
    `timeoutSeconds is ${shown(given)}; write whole seconds, 1 or more: a hook that never ends blocks all commits`,
  );
  return otherwise;
}

/** Whether the text is an ImageStreamTag's name, `stream:tag`. */
export function isStreamTag(text: unknown): text is string {
  return typeof text === 'string' && /^[a-z\d](?:[a-z\d._-]*[a-z\d])?:\w[\w.-]{0,127}$/.test(text);
}

/** A prop's value as a message shows it: on one line, and text in quotes. */
export function shown(value: unknown): string {
  return typeof value === 'number' ? String(value) : (JSON.stringify(value) ?? 'missing');
}

/** Outside a Stack, which is reported, a construct still makes its objects, so that the rest of the code can run. */
export const NO_STAGE: HookSettings = { platform: 'kubernetes', images: {}, pod: {} };

/** Stands for a refused host, URL or image until the synth fails, so that no check reports the same mistake again. */
export const REFUSED = 'refused.example.invalid';
