import { FIX_LABELS, type Fix } from '../shared/failure';

export function FixButtons({ fixes = [], onFix }: { fixes?: Fix[]; onFix: (fix: Fix) => void }) {
  return (
    <>
      {fixes.map((fix) => (
        <button key={fix.kind} type="button" class="secondary" onClick={() => onFix(fix)}>
          {FIX_LABELS[fix.kind]}
        </button>
      ))}
    </>
  );
}
