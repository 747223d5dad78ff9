import type { Construct } from 'constructs';
import { problem } from '../core/problems';
import { Resource } from '../core/resource';
import type { HookSettings } from '../hooks/settings';
import type { Manifest } from '../k8s/types';
import type { Component } from './component';

/** Adds a hook's ServiceAccount, Roles and RoleBindings to a construct. They may be in two namespaces. */
export function addRights(component: Component, rights: readonly Manifest[]): Resource[] {
  return rights.map((manifest) => component._resource(`${manifest.kind}.${manifest.metadata.name}`, manifest));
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

/** The settings of a construct outside a Stack. That is an error, but the user's code runs on to show other errors. */
export const NO_STAGE: HookSettings = { platform: 'kubernetes', images: {}, pod: {} };

/** Replaces an invalid host, URL or image that is already reported, so that no check reports it again. */
export const REFUSED = 'refused.example.invalid';
