// The matrix product of Metal Performance Shaders. What the real one asserts, and so ends the process for, is a misuse.
#include "device.h"

namespace {

enum DataType : uint32_t { Float16 = 0x10000010, Float32 = 0x10000020 };

struct MatrixShape {
  unsigned long rows, columns, row_bytes;
  uint32_t type;
  unsigned long element_bytes() const { return (type & 0xff) / 8; }
};

struct MatrixDescriptor : Object {
  explicit MatrixDescriptor(MatrixShape shape) : Object("MPSMatrixDescriptor"), shape(shape) {}
  MatrixShape shape;
};

struct MatrixDescriptorClass : Class {
  MatrixDescriptorClass() : Class("MPSMatrixDescriptor") {}
  Object *describe(unsigned long rows, unsigned long columns, unsigned long row_bytes, uint32_t type) {
    return autorelease(new MatrixDescriptor({rows, columns, row_bytes, type}));
  }
  const Methods &methods() const override {
    static const Methods table = {{"matrixDescriptorWithRows:columns:rowBytes:dataType:", method<&MatrixDescriptorClass::describe>}};
    return table;
  }
};

struct Matrix : Object {
  Matrix() : Object("MPSMatrix") {}
  Object *init(Object *buffer_object, unsigned long offset, Object *descriptor_object) {
    Buffer *buffer = expect<Buffer>(buffer_object, "a matrix's buffer");
    MatrixDescriptor *descriptor = expect<MatrixDescriptor>(descriptor_object, "a matrix's descriptor");
    if (!buffer || !descriptor) return this;
    shape = descriptor->shape;
    const unsigned long element = shape.element_bytes(), row = shape.columns * element;
    if (element == 0 || shape.row_bytes < row || shape.row_bytes % element != 0 || offset % element != 0) {
      misuse("a matrix's rowBytes or offset does not suit its elements");
    } else if (offset + (shape.rows - 1) * shape.row_bytes + row > buffer->length) {
      misuse("a matrix's buffer is not large enough");
    } else {
      start = hold(buffer)->bytes + offset;
    }
    return this;
  }
  bool covers(unsigned long rows, unsigned long columns, bool transposed) const {
    return start && (transposed ? columns : rows) <= shape.rows && (transposed ? rows : columns) <= shape.columns;
  }
  char *at(unsigned long row, unsigned long column) const { return start + row * shape.row_bytes + column * shape.element_bytes(); }
  float get(unsigned long row, unsigned long column, bool transposed) const {
    const char *place = transposed ? at(column, row) : at(row, column);
    return shape.type == Float16 ? float(*reinterpret_cast<const _Float16 *>(place)) : *reinterpret_cast<const float *>(place);
  }
  void set(unsigned long row, unsigned long column, float value) {
    if (shape.type == Float16) *reinterpret_cast<_Float16 *>(at(row, column)) = _Float16(value);
    else *reinterpret_cast<float *>(at(row, column)) = value;
  }
  const Methods &methods() const override {
    static const Methods table = {{"initWithBuffer:offset:descriptor:", method<&Matrix::init>}};
    return table;
  }

  MatrixShape shape{};
  char *start = nullptr;
};

struct Multiplication : Object {
  Multiplication() : Object("MPSMatrixMultiplication") {}
  Object *init(Object *device, bool transpose_left, bool transpose_right, unsigned long rows, unsigned long columns, unsigned long interior,
               double alpha, double beta) {
    expect<Object>(device, "the device");
    form = {transpose_left, transpose_right, rows, columns, interior, alpha, beta};
    return this;
  }

  void encode(Object *commands, Object *left_object, Object *right_object, Object *result_object) {
    Matrix *left = expect<Matrix>(left_object, "the left matrix"), *right = expect<Matrix>(right_object, "the right matrix");
    Matrix *result = expect<Matrix>(result_object, "the result matrix");
    if (!left || !right || !result) return;
    for (const Matrix *matrix : {left, right, result}) {
      if (matrix->shape.type != Float16 && matrix->shape.type != Float32) return misuse("MPS multiplies no floats but f16 and f32");
    }
    if (form.rows == 0 || !left->covers(form.rows, form.interior, form.transpose_left) ||
        !right->covers(form.interior, form.columns, form.transpose_right) || !result->covers(form.rows, form.columns, false)) {
      return misuse("a product asks for more rows or columns than its matrices have");
    }
    encode_native(commands, {left, right, result}, [=, f = form] {
      for (unsigned long i = 0; i < f.rows; i++) {
        for (unsigned long j = 0; j < f.columns; j++) {
          float sum = 0;
          for (unsigned long k = 0; k < f.interior; k++) sum += left->get(i, k, f.transpose_left) * right->get(k, j, f.transpose_right);
          result->set(i, j, f.alpha * sum + (f.beta == 0 ? 0 : f.beta * result->get(i, j, false)));
        }
      }
    });
  }

  const Methods &methods() const override {
    static const Methods table = {
        {"initWithDevice:transposeLeft:transposeRight:resultRows:resultColumns:interiorColumns:alpha:beta:", method<&Multiplication::init>},
        {"encodeToCommandBuffer:leftMatrix:rightMatrix:resultMatrix:", method<&Multiplication::encode>},
    };
    return table;
  }

  struct {
    bool transpose_left, transpose_right;
    unsigned long rows, columns, interior;
    double alpha, beta;
  } form{};
};

template <typename T> struct Allocator : Class {
  using Class::Class;
  Object *allocate() { return new T; }
  const Methods &methods() const override {
    static const Methods table = {{"alloc", method<&Allocator::allocate>}};
    return table;
  }
};

MatrixDescriptorClass matrix_descriptor_class;
Allocator<Matrix> matrix_class("MPSMatrix");
Allocator<Multiplication> multiplication_class("MPSMatrixMultiplication");

}  // namespace

extern "C" bool MPSSupportsMTLDevice(Object *device) {
  auto lock = enter();
  return device && knob("mps");
}
