import { Button } from './buttons';
import './switch.css';

/** A row of buttons of which one is pressed. */
export function Switch<T extends string>(props: {
  label: string;
  options: T[];
  value: T;
  onChange: (value: T) => void;
}) {
  return (
    <div class="switch" role="group" aria-label={props.label}>
      {props.options.map((option) => (
        <Button
          label={option}
          key={option}
          aria-pressed={option === props.value}
          onClick={() => props.onChange(option)}
        />
      ))}
    </div>
  );
}
