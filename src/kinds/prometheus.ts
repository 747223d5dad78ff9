import { fieldOfEach } from '../base/data';
import type { Kind, Scrape } from './kind';

export const PROMETHEUS_GROUP = 'monitoring.coreos.com';

const scraping =
  (of: Scrape['of'], endpoints: string): Kind['scrapes'] =>
  ({ spec, metadata }) => {
    const { any, matchNames } = spec?.namespaceSelector ?? {};
    return {
      of,
      namespaces: any ? [] : [matchNames?.length ? matchNames : (metadata.namespace ?? [])].flat(),
      selector: spec?.selector,
      ports: fieldOfEach(spec?.[endpoints], 'port').flatMap((port) => (port ? String(port) : [])),
    };
  };

/** They have no health, and make nothing. The Secrets of their endpoints are found by the names of the fields. */
export const PROMETHEUS: Kind[] = [
  { type: `ServiceMonitor.${PROMETHEUS_GROUP}`, scrapes: scraping('Service', 'endpoints') },
  { type: `PodMonitor.${PROMETHEUS_GROUP}`, scrapes: scraping('pod', 'podMetricsEndpoints') },
  { type: `PrometheusRule.${PROMETHEUS_GROUP}` },
];
