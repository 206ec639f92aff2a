import { duration, plural } from '../core/format.js';
import { useUnitPaths } from './units.js';

/** Each wave in words. A wave holds an OU's id, so its path is looked up if the caller may. @param {Api.Wave[]} waves */
export function useWaveTexts(waves) {
  const pathOf = useUnitPaths(waves.some((wave) => wave.when?.ou));
  return waves.map(({ when = {}, count, percentage, tolerance, bake_seconds: bake, health, gate }) => {
    const condition = [
      when.account && `account ${when.account}`,
      when.ou && pathOf(when.ou),
      ...(when.tags ?? []),
      when.region,
    ]
      .filter(Boolean)
      .join(', ');
    const size = percentage ? `${percentage}%` : count ? plural(count, 'instance') : condition ? 'All' : 'The rest';
    const after = [
      tolerance && `tolerates ${tolerance}`,
      bake && `bakes ${duration(bake * 1000)}`,
      health && `checks ${health}`,
      gate && 'then needs approval',
    ];
    return [condition ? `${size} in ${condition}` : size, ...after].filter(Boolean).join(' · ');
  });
}
