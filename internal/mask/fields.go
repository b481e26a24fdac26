package mask

import "reflect"

// Fields masks every string and map key that target points to, however deep, so that a new field cannot be forgotten.
// Named string types are left alone: they hold our own constants, such as a status.
func (m *Masker) Fields(target any) { m.walk(reflect.ValueOf(target)) }

func (m *Masker) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(m.Text(v.String()))
		}
	case reflect.Pointer:
		m.walk(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				m.walk(field)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			m.walk(v.Index(i))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			maskedKey, maskedValue := m.copyOf(key), m.copyOf(v.MapIndex(key))
			v.SetMapIndex(key, reflect.Value{})
			v.SetMapIndex(maskedKey, maskedValue)
		}
	default:
	}
}

// copyOf masks a part of a map, which cannot be changed in place.
func (m *Masker) copyOf(v reflect.Value) reflect.Value {
	masked := reflect.New(v.Type()).Elem()
	masked.Set(v)
	m.walk(masked)
	return masked
}
